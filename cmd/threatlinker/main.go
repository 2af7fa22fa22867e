// Command threatlinker links vulnerabilities to CAPEC, CWE and MITRE ATT&CK.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"threatlinker/internal/cli"
)

func main() {
	// The ballast is never touched. It makes a small heap wait that much longer between collections.
	ballast := make([]byte, 32<<20)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	status := cli.Run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
	runtime.KeepAlive(ballast)
	os.Exit(status)
}
