package certs_test

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/crdferry/ferry/certs"
)

func ExampleKeeper() {
	dir, _ := os.MkdirTemp("", "certs")
	defer os.RemoveAll(dir)
	files := certs.Files{Dir: dir}
	keeper := certs.NewKeeper(files, time.Minute) // its GetCertificate goes into a tls.Config
	fmt.Println(files.Fill(), keeper.Refresh(context.Background()), keeper.TrustedBy(keeper.CABundle()))
	// Output: <nil> <nil> true
}
