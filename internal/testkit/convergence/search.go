package convergence

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
)

// Laws lists the four laws, by the errors that report their breaches.
var Laws = []error{ErrFreeRide, ErrPaidNotKept, ErrPayingGivesLess, ErrReachesTooFar}

// Breach is a history that ends against a law.
type Breach struct {
	History History
	Err     error
}

// Search is the outcome of trying many histories.
type Search struct {
	Histories int
	Twins     int      // Pairs that were compared.
	Breaches  []Breach // The shortest first.
}

func (s *Search) String() string {
	text := fmt.Sprintf("%d histories, %d pairs of twins, %d histories break a law", s.Histories, s.Twins, len(s.Breaches))
	for i, law := range Laws {
		if n := s.Count(law); n > 0 {
			text += fmt.Sprintf("; %d law %d", n, i+1)
		}
	}
	return text
}

// Count returns how many histories break one law.
func (s *Search) Count(law error) int {
	n := 0
	for _, b := range s.Breaches {
		if errors.Is(b.Err, law) {
			n++
		}
	}
	return n
}

func (s *Search) sort() {
	slices.SortStableFunc(s.Breaches, func(a, b Breach) int { return cmp.Compare(len(a.History), len(b.History)) })
}

// judge applies all four laws to a history, given those that may be its twins.
func (s *Search) judge(h History, outcome Outcome, others []Outcome) bool {
	s.Histories++
	_, err := outcome.Check(outcome.Answers)
	for _, other := range others {
		twins, breach := CheckTwins(other, outcome)
		if twins {
			s.Twins++
		}
		err = errors.Join(err, breach)
	}
	if err != nil {
		s.Breaches = append(s.Breaches, Breach{h, err})
	}
	return err == nil
}

// A branch is a history that was played, with the model that heard it.
type branch struct {
	history History
	model   Model
	outcome Outcome
}

// Exhaust tries every history of up to so many actions, and of one fewer after the rarer openings.
// The model must have had no deliveries.
func Exhaust(blank Model, actions int) *Search {
	var all Search
	var parts []*Search
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, opening := range slices.Concat(openings, moreOpenings) {
		root := all.grow([]branch{{model: blank}}, &opening)
		depth := actions
		if i >= len(openings) {
			depth--
		}
		for j := range alphabet {
			part := &Search{}
			parts = append(parts, part)
			group.Go(func() error {
				part.explore(root, &alphabet[j], depth)
				return nil
			})
		}
	}
	_ = group.Wait() // No task returns an error.
	for _, part := range parts {
		all.Histories += part.Histories
		all.Twins += part.Twins
		all.Breaches = append(all.Breaches, part.Breaches...)
	}
	all.sort()
	return &all
}

// explore tries the histories that go on from a family with one letter. A family has the same letters, in all their ways.
func (s *Search) explore(family []branch, next *letter, actions int) {
	family = s.grow(family, next)
	if actions <= 1 || len(family) == 0 {
		return
	}
	for i := range alphabet {
		s.explore(family, &alphabet[i], actions-1)
	}
}

// grow adds a letter to each history of a family, and judges the new ones.
// A history's twins are its relatives, and itself without its last move.
func (s *Search) grow(family []branch, next *letter) []branch {
	var grown []branch
	for _, parent := range family {
		for _, way := range next.ways {
			history := append(slices.Clip(parent.history), move{next, way})
			stage, steps, ok := history.play()
			if !ok {
				continue
			}
			child := branch{history: history, model: parent.model.Fork()}
			child.outcome = stage.outcome(child.model, steps[len(steps)-1])
			var others []Outcome
			if len(parent.history) > 0 {
				others = append(others, parent.outcome)
			}
			for _, relative := range grown {
				if differences(relative.history, history) == 1 {
					others = append(others, relative.outcome)
				}
			}
			s.judge(history, child.outcome, others)
			grown = append(grown, child)
		}
	}
	return grown
}

func differences(a, b History) int {
	n := 0
	for i := range a {
		if a[i] != b[i] {
			n++
		}
	}
	return n
}

// Wander tries so many random histories, from a larger alphabet. Each one that breaks a law is shrunk.
func Wander(blank Model, seed uint64, histories, actions int) *Search {
	random := rand.New(rand.NewPCG(seed, 4))
	var all Search
	for range histories {
		tried := Try(blank, draw(random, actions))
		all.Histories++
		all.Twins += tried.Twins
		if len(tried.Breaches) == 0 {
			continue
		}
		b := shrink(blank, tried.Breaches[0])
		if !slices.ContainsFunc(all.Breaches, func(known Breach) bool { return known.History.String() == b.History.String() }) {
			all.Breaches = append(all.Breaches, b)
		}
	}
	all.sort()
	return &all
}

// draw returns a possible history. It is shorter than was asked only if the subscription ends early.
func draw(random *rand.Rand, actions int) History {
	moves := movesOf(alphabet, moreLetters)
	h := History{pick(random, movesOf(openings, moreOpenings)...)}
	for tries := 0; len(h) <= actions && tries < 3*actions; tries++ {
		longer := append(slices.Clip(h), pick(random, moves...))
		if _, _, ok := longer.play(); ok {
			h = longer
		}
	}
	return h
}

// Try judges a history after each of its moves until it breaks a law, and in the end beside each of its twins.
func Try(blank Model, h History) *Search {
	var s Search
	stage := newStage(h[0])
	model := blank.Fork()
	var before []Outcome
	for i, m := range h {
		step, ok := stage.take(m)
		if !ok {
			return &s
		}
		outcome := stage.outcome(model, step)
		if i == len(h)-1 {
			before = append(before, h.otherWays(blank)...)
		}
		if !s.judge(h[:i+1], outcome, before) {
			return &s
		}
		before = []Outcome{outcome}
	}
	return &s
}

// otherWays returns the outcomes of the history with one move made in another way.
func (h History) otherWays(blank Model) []Outcome {
	var outcomes []Outcome
	for i, m := range h {
		for _, way := range m.ways {
			if way == m.way {
				continue
			}
			other := slices.Clone(h)
			other[i].way = way
			stage, steps, ok := other.play()
			if !ok {
				continue
			}
			whole := Step{User: stagedUser}
			for _, step := range steps {
				whole.Events = append(whole.Events, step.Events...)
			}
			outcomes = append(outcomes, stage.outcome(blank.Fork(), whole))
		}
	}
	return outcomes
}

// shrink drops moves from a history for as long as it still breaks a law.
func shrink(blank Model, b Breach) Breach {
	for i := len(b.History) - 1; i > 0; i-- {
		shorter := slices.Delete(slices.Clone(b.History), i, i+1)
		if tried := Try(blank, shorter); len(tried.Breaches) > 0 {
			return shrink(blank, tried.Breaches[0])
		}
	}
	return b
}
