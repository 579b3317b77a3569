package console

import (
	"fmt"
	"net/http"
	"strconv"

	"github.com/pawl/pawl/internal/platform/deadletter"
)

type lettersPage struct {
	deadletter.Page
	Total int64
}

func letterID(text string) (int64, error) {
	id, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, pageError{http.StatusBadRequest, "A dead letter is named by its number."}
	}
	return id, nil
}

func (c *Console) deadLetters(r *http.Request) (view, error) {
	after, err := number(r, "after", 0)
	if err != nil {
		return view{}, err
	}
	var page lettersPage
	if page.Page, err = deadletter.List(r.Context(), c.queries, deadletter.Filter{After: after}, pageSize); err != nil {
		return view{}, err
	}
	page.Total, err = c.queries.CountDeadLetters(r.Context())
	return view{template: "dead-letters.html", title: "Dead letters", data: page}, err
}

// RetryAll returns the address of the action that retries the page's letters.
func (p lettersPage) RetryAll() string {
	var pairs []string
	for _, letter := range p.Letters {
		pairs = append(pairs, "id", fmt.Sprint(letter.ID))
	}
	return actionURL("retry", pairs...)
}

func (c *Console) deadLetter(r *http.Request) (view, error) {
	id, err := letterID(r.PathValue("id"))
	if err != nil {
		return view{}, err
	}
	letter, err := deadletter.Open(r.Context(), c.queries, id)
	return view{template: "dead-letter.html", title: fmt.Sprint("Dead letter ", id), data: &letter}, err
}
