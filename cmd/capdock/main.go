// Command capdock makes Kubernetes clusters in Docker, through an embedded Cluster API.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/capdock/capdock/internal/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second Ctrl-C ends the program at once.
	context.AfterFunc(ctx, stop)
	os.Exit(cli.Run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
