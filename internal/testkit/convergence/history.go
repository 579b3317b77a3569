package convergence

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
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
