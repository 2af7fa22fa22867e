//go:build !amd64 && !arm64

package kernel

func accelerated() []*CPU { return nil }

func prefetch(*byte, int) {}
