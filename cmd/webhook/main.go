// Webhook is Ferry's server and command line.
package main

import (
	"context"
	"os"

	"github.com/crdferry/ferry/internal/command/cli"
)

func main() {
	os.Exit(cli.Run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
