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

// ballast is memory that is never touched. It makes a small heap wait that much longer between collections.
const ballast = 32 << 20

func main() {
	defer runtime.KeepAlive(make([]byte, ballast))
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(cli.Run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
