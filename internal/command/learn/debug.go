package learn

import "os"

var debug = os.Getenv("DBG") != ""
