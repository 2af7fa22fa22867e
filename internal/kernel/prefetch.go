package kernel

import "unsafe"

// Prefetch starts to bring the beginning, middle and end of items into the processor's cache, and does not wait for them.
func Prefetch[T any](items []T) {
	prefetch((*byte)(unsafe.Pointer(unsafe.SliceData(items))), len(items)*int(unsafe.Sizeof(items[0])))
}
