package convergence

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pawl/pawl/internal/dev/stripesim"
)

const (
	stagedUser = "user_1"
	// pause lies between two moves of a history.
	pause = 2 * day
)

// A History is an opening and some actions on one subscription. It is written as words, such as
// "yearly renew:declined fewer-seats:paid".
type History []move

// A move is a letter with one of its ways.
type move struct {
	*letter
	way string
}

func (m move) String() string { return strings.TrimSuffix(m.name+":"+m.way, ":") }

func (h History) String() string {
	words := make([]string, len(h))
	for i, m := range h {
		words[i] = m.String()
	}
	return strings.Join(words, " ")
}

func movesOf(letters ...[]letter) []move {
	var moves []move
	for _, list := range letters {
		for i := range list {
			for _, way := range list[i].ways {
				moves = append(moves, move{&list[i], way})
			}
		}
	}
	return moves
}

// ParseHistory reads a history as its String method writes it.
func ParseHistory(text string) (History, error) {
	var h History
	known := movesOf(openings, moreOpenings)
	for word := range strings.FieldsSeq(text) {
		i := slices.IndexFunc(known, func(m move) bool { return m.String() == word })
		if i < 0 {
			return nil, fmt.Errorf("%q is none of %v", word, known)
		}
		h = append(h, known[i])
		known = movesOf(alphabet, moreLetters)
	}
	if len(h) == 0 {
		return nil, errors.New("the history is empty")
	}
	if _, _, ok := h.play(); !ok {
		return nil, fmt.Errorf("the simulated Stripe does not allow %q", h)
	}
	return h, nil
}

// A stage is a simulated Stripe on which one history is played.
type stage struct {
	*stripesim.Account
	id      string
	auditor *Auditor
}

func (s *stage) subscription() stripesim.Subscription { return s.Subscription(s.id) }

func newStage(opening move) *stage {
	s := &stage{Account: newAccount(1, start)}
	s.auditor = newAuditor(s.Account)
	s.SetDunning(stripesim.Dunning{Retries: []time.Duration{10 * day}, Then: stripesim.PastDue})
	// The workload mixes the two shapes. Here each opening has one.
	if opening.name == "monthly" {
		s.SetFormat(stripesim.Format{Shape: stripesim.BeforeBasil})
	}
	return s
}

// take makes a move, and reports whether it was possible. If not, the stage is of no more use.
func (s *stage) take(m move) (Step, bool) {
	if s.id != "" && !s.wait(pause) && m.name != "renew" {
		return Step{}, false
	}
	if !m.do(s, m.way) {
		return Step{}, false
	}
	step := Step{Name: m.name, User: stagedUser, At: s.Now(), Events: slices.DeleteFunc(s.TakeEvents(), unwanted)}
	s.auditor.observe(step)
	return step, true
}

// play plays the history from its beginning, and reports whether every move was possible.
func (h History) play() (*stage, []Step, bool) {
	s := newStage(h[0])
	steps := make([]Step, len(h))
	for i, m := range h {
		var ok bool
		if steps[i], ok = s.take(m); !ok {
			return nil, nil, false
		}
	}
	return s, steps, true
}

// outcome gives a model the stage's last step, and asks it about every moment that matters.
func (s *stage) outcome(model Model, step Step) Outcome {
	for _, d := range step.Deliveries() {
		model.Deliver(d)
	}
	truth := s.auditor.Truth(stagedUser)
	return Outcome{truth, model.Answers(stagedUser, truth.Moments())}
}

// Tell returns the history's bills, and what the model gives in the end. The model must have had no deliveries.
func (h History) Tell(blank Model) string {
	s, steps, _ := h.play()
	model := blank.Fork()
	var text strings.Builder
	var end Outcome
	for i, step := range steps {
		end = s.outcome(model, step)
		fmt.Fprintf(&text, "    %s %v\n", step.At.Format(time.DateOnly), h[i])
	}
	l := end.readings[0].ledgers[0]
	fmt.Fprintf(&text, "    Stripe shows %s\n", describe(l.Subscription))
	for _, b := range l.bills {
		fmt.Fprintf(&text, "    %s %s: %s\n", b.Created.Format(time.DateOnly), b.money, describe(b.Invoice))
	}
	for i, access := range end.Future {
		if i == 0 || access.String() != end.Future[i-1].String() {
			fmt.Fprintf(&text, "    by %s the user has %v\n", date(access.At), access)
		}
	}
	return text.String()
}
