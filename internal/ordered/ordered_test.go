package ordered

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"threatlinker/internal/testenv"
)

var errNegative = errors.New("negative")

func same(_ context.Context, batch []int) ([]int, error) {
	runtime.Gosched()
	if slices.Min(batch) < 0 {
		return nil, errNegative
	}
	return batch, nil
}

func TestMapKeepsOrderAndStopsAtAnError(t *testing.T) {
	testenv.Check(t, func(t *rapid.T) {
		in := rapid.SliceOfN(rapid.IntRange(-1, 5000), 0, 400).Draw(t, "in")
		var got []int
		var failed error
		for v, err := range Map(context.Background(), slices.Values(in), rapid.IntRange(1, 9).Draw(t, "size"), same) {
			if failed != nil {
				t.Fatal("a value follows the error")
			}
			if failed = err; err == nil {
				got = append(got, v)
			}
		}
		if !slices.Equal(got, in[:len(got)]) || errors.Is(failed, errNegative) != slices.Contains(in, -1) || failed == nil && len(got) != len(in) {
			t.Fatalf("got %v and %v", got, failed)
		}
	})
}

func TestMapAnswersASourceThatWaitsForEachAnswer(t *testing.T) {
	answered := make(chan struct{})
	source := func(yield func(int) bool) {
		for i := 0; yield(i); i++ {
			if _, open := <-answered; !open {
				return
			}
		}
	}
	defer close(answered)
	want := 0
	for v, err := range Map(t.Context(), source, 64, same) {
		if err != nil {
			t.Fatal(err)
		}
		if v != want {
			t.Fatalf("got %d, want %d", v, want)
		}
		if want++; want == 5 {
			break
		}
		answered <- struct{}{}
	}
}
