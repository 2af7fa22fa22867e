package distil

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"threatlinker/internal/dense"
	"threatlinker/internal/hub"
	"threatlinker/internal/linear"
	"threatlinker/internal/transformer/transformertest"
)

func answer(h *Head, column int) Answer {
	return Answer{Head: h, Targets: []linear.Weight{{Column: int32(column), Value: 1}}, Weight: 1}
}

func likeliest(h *Head, outputs []float32) int {
	p := h.Probabilities(nil, outputs)
	return slices.Index(p, slices.Max(p))
}

// One labeller names the word of a text, and the other has the habit of naming the second for the third.
func TestTeacherLearnsATaskAndAHabit(t *testing.T) {
	var heads Heads
	base := heads.Add(3, true)
	habit := heads.Correct(base)
	words, random := []string{"xx", "qq", "zz"}, rand.New(rand.NewPCG(1, 1))
	var lessons []*Lesson
	for i := range 800 * teacherBatch {
		text := strings.Repeat(words[i%3]+" ", 2) + "abcde"[random.IntN(5):]
		lessons = append(lessons, &Lesson{Text: text, Answers: []Answer{answer(base, i%3), answer(habit, min(i%3, 1))}})
	}
	files := hub.Folder(transformertest.New("bert", 1).Save(t))
	teacher, err := FineTune(t.Context(), files, heads, make([]string, heads.Columns()), lessons, Options{Seed: 1})
	if err != nil {
		t.Fatal(err)
	}
	err = teacher.Answer(t.Context(), lessons[:30], func(l *Lesson, outputs []float32) {
		for _, a := range l.Answers {
			if got, want := likeliest(a.Head, outputs), int(a.Targets[0].Column); got != want {
				t.Errorf("%q: the head at %d answers %d, want %d", l.Text, a.Head.Start, got, want)
			}
		}
	})
	if err != nil {
		t.Fatal(err)
	}
}

// parityLessons ask whether two terms are both odd or both even, which no linear model can learn.
func parityLessons(n int) (Heads, []*Lesson) {
	var heads Heads
	h := heads.Add(2, true)
	lessons := make([]*Lesson, n)
	for i := range lessons {
		a, b := i%2, i/2%2
		lessons[i] = &Lesson{Features: []linear.Feature{{Row: int32(a), Value: 1}, {Row: int32(2 + b), Value: 1}}, Answers: []Answer{answer(h, a^b)}}
	}
	return heads, lessons
}

func TestStudentLearnsWhatIsNotLinear(t *testing.T) {
	heads, lessons := parityLessons(8 * studentBatch)
	network, err := Teach(t.Context(), heads, 4, lessons, Options{Seed: 1})
	if err != nil {
		t.Fatal(err)
	}
	if !network.Fits(4, 2) {
		t.Fatal("the network does not fit its own outputs")
	}
	var texts [][]linear.Feature
	for _, l := range lessons[:11] {
		texts = append(texts, l.Features)
	}
	runner := network.NewRunner()
	var together, alone dense.Pass
	runner.Run(&together, texts)
	for i, l := range lessons[:len(texts)] {
		outputs := together.Outputs.Row(i)
		if got := likeliest(heads[0], outputs); got != int(l.Answers[0].Targets[0].Column) {
			t.Errorf("%v gives %d", l.Features, got)
		}
		if runner.Run(&alone, texts[i:i+1]); !slices.Equal(alone.Outputs.Row(0), outputs) {
			t.Errorf("%v gives %v alone, and %v in a batch", l.Features, alone.Outputs.Row(0), outputs)
		}
	}
}

func TestStudentStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	heads, lessons := parityLessons(4)
	if _, err := Teach(ctx, heads, 4, lessons, Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
