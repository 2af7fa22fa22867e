package train

import (
	"math/rand/v2"
	"slices"

	"threatlinker/internal/catalog"
	"threatlinker/internal/distil"
	"threatlinker/internal/nn"
)

const (
	teacherEpochs = 2
	// sampledLessons is how many CVEs with no more than a weakness and a vector join each of the teacher's epochs.
	sampledLessons = 9000
	// The weight of each task's labels against the patterns'.
	weaknessLesson, techniqueLesson, factLesson = 0.8, 0.8, 0.1
	// leastSampled leaves out the weaknesses of old and of repeated texts.
	leastSampled = weaknessLesson / 3
)

// A course holds a lesson for each distinct text, with all its labels.
type course struct {
	// heads are the teacher's. The student has the first of them, which are taught, in the order of a model.Layout.
	heads, taught                    distil.Heads
	weaknesses, patterns, techniques *distil.Head
	// assigners predicts the patterns that a CNA would give.
	assigners *distil.Head

	lessons []*distil.Lesson
	byText  map[string]*distil.Lesson
	// turns says how often the teacher meets a lesson in each epoch. Those without any are sampled.
	turns map[*distil.Lesson]int
}

func (c *course) lesson(s string) *distil.Lesson {
	if c.byText[s] == nil {
		c.byText[s] = &distil.Lesson{Text: s}
		c.lessons = append(c.lessons, c.byText[s])
	}
	return c.byText[s]
}

// add gives a label's lesson one more answer, and at least so many turns.
func (c *course) add(l label, head *distil.Head, weight float32, turns int) {
	lesson := c.lesson(l.Description)
	lesson.Answers = append(lesson.Answers, distil.Answer{Head: head, Targets: l.targets, Weight: weight * l.weight})
	c.turns[lesson] = max(c.turns[lesson], turns)
}

// newCourse gathers all labels. People's patterns and techniques are scarce, and get two turns.
func (t *trainer) newCourse() *course {
	c := &course{byText: map[string]*distil.Lesson{}, turns: map[*distil.Lesson]int{}}
	c.weaknesses, c.patterns = c.heads.Add(len(t.layout.Weaknesses), true), c.heads.Add(len(t.layout.Patterns), true)
	c.techniques = c.heads.Add(len(t.model.Techniques), false)
	c.taught = slices.Clone(c.heads)
	c.assigners = c.heads.Correct(c.patterns)
	for _, cve := range t.corpus.CVEs {
		c.lesson(cve.Description)
	}
	for _, l := range t.weaknessLabels() {
		c.add(l, c.weaknesses, weaknessLesson, 0)
	}
	facts := c.heads.Add(t.layout.Facts.Len(), false)
	for _, l := range t.factLabels() {
		// A repeated text gets its facts once.
		if !slices.ContainsFunc(c.lesson(l.Description).Answers, func(a distil.Answer) bool { return a.Head == facts }) {
			c.add(l, facts, factLesson, 0)
		}
	}
	for _, l := range slices.Concat(t.patternLabels(), t.writtenPatterns()) {
		if l.habit > 0 {
			c.add(l, c.assigners, 1/assignerWeight, 2)
		} else if len(l.targets) > 0 {
			c.add(l, c.patterns, 1, 1)
		}
	}
	t.addTechniques(c)
	return c
}

func (t *trainer) addTechniques(c *course) {
	parents := map[string]int32{}
	for i, technique := range t.model.Techniques {
		parents[technique.ID] = int32(i)
	}
	labels, habits := t.techniqueLabels(parents)
	heads := []*distil.Head{c.techniques}
	for range habits {
		heads = append(heads, c.heads.Correct(c.techniques))
	}
	for _, l := range labels {
		turns := 2
		if l.byModel() {
			turns = 1
		}
		c.add(l, heads[l.habit], techniqueLesson, turns)
	}
}

// order returns the teacher's lessons, epoch after epoch.
func (c *course) order(seed uint64) []*distil.Lesson {
	var fixed, others, all []*distil.Lesson
	for _, l := range c.lessons {
		if c.turns[l] == 0 && len(l.Answers) > 0 && l.Answers[0].Weight > leastSampled {
			others = append(others, l)
		}
		fixed = append(fixed, slices.Repeat([]*distil.Lesson{l}, c.turns[l])...)
	}
	random := rand.New(rand.NewPCG(seed, 3))
	nn.Shuffle(others, random)
	for range teacherEpochs {
		sampled := min(sampledLessons, len(others))
		epoch := slices.Concat(fixed, others[:sampled])
		nn.Shuffle(epoch, random)
		all, others = append(all, epoch...), others[sampled:]
	}
	return all
}

// names returns the catalog's words for each output that stands for an entry.
func (t *trainer) names(c *course) []string {
	names := make([]string, c.heads.Columns())
	name := func(h *distil.Head, entries []*catalog.Entry) {
		for i, e := range entries {
			e = t.corpus.Catalog.Get(e.ID)
			names[h.Start+i] = e.Name + ". " + e.Prose.Description[:min(len(e.Prose.Description), 250)]
		}
	}
	var techniques []*catalog.Entry
	for _, technique := range t.model.Techniques {
		techniques = append(techniques, t.model.Catalog.Get(technique.ID))
	}
	name(c.weaknesses, t.layout.Weaknesses)
	name(c.patterns, t.layout.Patterns)
	name(c.techniques, techniques)
	return names
}
