package train

import (
	"context"
	"slices"

	"threatlinker/internal/distil"
	"threatlinker/internal/linear"
	"threatlinker/internal/model"
)

const (
	// assignerShare is the part of the teacher's patterns that it gives as a CNA would.
	assignerShare = 0.3
	// taughtTechniques weighs the teacher's techniques against its patterns and weaknesses.
	taughtTechniques = 0.5
	// The student has seen every analyst's label, so cross-validation cannot calibrate its techniques. Development sets chose this line.
	techniqueSlope, techniqueIntercept = 0.67, -0.17
	// leastAnswer is the probability below which the teacher's answers are dropped.
	leastAnswer = 0.001
)

// networkShares are about even: the network and the linear model are about as good, and make different mistakes.
var networkShares = model.Shares{CWE: 0.5, Patterns: 0.5, Techniques: 0.6}

// distil fine-tunes the encoder, and gives the model a network that learnt from its answers on the whole corpus.
func (t *trainer) distil(ctx context.Context) error {
	c, opts := t.newCourse(), distil.Options{Seed: t.Seed, Progress: t.Progress}
	teacher, err := distil.FineTune(ctx, t.Encoder, c.heads, t.names(c), c.order(t.Seed), opts)
	if err != nil {
		return err
	}
	if err := teacher.Answer(ctx, c.lessons, c.takeAnswers); err != nil {
		return err
	}
	var lessons []*distil.Lesson
	for _, l := range c.lessons {
		l.Features = t.vectorizer.features(l.Text)
		lessons = append(lessons, slices.Repeat([]*distil.Lesson{l}, 1+c.turns[l])...)
	}
	c.techniques.Slope, c.techniques.Intercept = techniqueSlope, techniqueIntercept
	t.model.Network, err = distil.Teach(ctx, c.taught, t.model.Vocabulary.Len(), lessons, opts)
	return err
}

// takeAnswers adds the teacher's answers to a lesson, and keeps its labels for the heads that the student has.
func (c *course) takeAnswers(l *distil.Lesson, outputs []float32) {
	l.Answers = slices.DeleteFunc(l.Answers, func(a distil.Answer) bool { return !slices.Contains(c.taught, a.Head) })
	patterns := c.patterns.Probabilities(nil, outputs)
	for i, p := range c.assigners.Probabilities(nil, outputs) {
		patterns[i] += assignerShare * (p - patterns[i])
	}
	l.Answers = append(l.Answers,
		softAnswer(c.patterns, patterns, 1),
		softAnswer(c.weaknesses, c.weaknesses.Probabilities(nil, outputs), 1),
		softAnswer(c.techniques, c.techniques.Probabilities(nil, outputs), taughtTechniques))
}

func softAnswer(head *distil.Head, probabilities []float32, weight float32) distil.Answer {
	a := distil.Answer{Head: head, Weight: weight}
	var total float32
	for i, p := range probabilities {
		if p >= leastAnswer {
			a.Targets, total = append(a.Targets, linear.Weight{Column: int32(i), Value: p}), total+p
		}
	}
	if head.Exclusive {
		for i := range a.Targets {
			a.Targets[i].Value /= total
		}
	}
	return a
}
