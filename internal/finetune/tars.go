package finetune

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"threatlinker/internal/nn"
	"threatlinker/internal/transformer"
)

// A matcher is TARS: a classifier with one output, which says whether a text and a label's words
// belong together. The text comes first, so that it reads the same as in a classifier trained before.
type matcher struct {
	classifier
	labels    [][]int32
	maxTokens int
}

func newMatcher(network *transformer.Classifier, texts []string, maxTokens int) *matcher {
	m := &matcher{network: network, maxTokens: maxTokens}
	for _, text := range texts {
		m.labels = append(m.labels, network.Tokenizer.Encode(text, maxTokens))
	}
	return m
}

func (m *matcher) pair(text []int32, label int) transformer.Input {
	return m.network.Pair(text, m.labels[label], m.maxTokens)
}

func (m *matcher) predict(ctx context.Context, pool transformer.Pool, texts [][]int32) (all [][]float32, err error) {
	for _, text := range texts {
		pairs := make([]transformer.Input, len(m.labels))
		for label := range pairs {
			pairs[label] = m.pair(text, label)
		}
		matches, err := m.probabilities(ctx, pool, pairs)
		if err != nil {
			return nil, err
		}
		all = append(all, slices.Concat(matches...))
	}
	return all, nil
}

// lessons pairs each label with all its texts, and with a sample of the others: negatives for each
// of its own. The shift takes the sampling out of what is learned, so scores stay probabilities.
func (m *matcher) lessons(examples []example, negatives float64, random *rand.Rand) (lessons []lesson) {
	for label := range m.labels {
		var right, wrong [][]int32
		for _, e := range examples {
			if slices.Contains(e.labels, label) {
				right = append(right, e.text)
			} else {
				wrong = append(wrong, e.text)
			}
		}
		var shift float32
		if wanted := math.Ceil(negatives * float64(max(len(right), 1))); wanted < float64(len(wrong)) {
			shift = float32(math.Log(float64(len(wrong)) / wanted))
			nn.Shuffle(wrong, random)
			wrong = wrong[:int(wanted)]
		}
		for _, text := range right {
			lessons = append(lessons, lesson{m.pair(text, label), []int{0}, shift})
		}
		for _, text := range wrong {
			lessons = append(lessons, lesson{m.pair(text, label), nil, shift})
		}
	}
	return lessons
}
