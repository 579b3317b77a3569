package console

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/pawl/pawl/internal/platform/deadletter"
	"github.com/pawl/pawl/schema"
)

const maxFormBytes = 16 << 10

type lettersPage struct {
	deadletter.Page
	Retried []retryResult
}

type retryResult struct {
	ID      int64
	Receipt schema.Receipt
	// Gone is set if someone else had already retried or discarded the letter.
	Gone bool
}

func letterID(text string) (int64, error) {
	id, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, pageError{http.StatusBadRequest, "A dead letter is named by its number."}
	}
	return id, nil
}

func (c *Console) deadLetters(r *http.Request) (view, error) { return c.listLetters(r, nil) }

func (c *Console) listLetters(r *http.Request, retried []retryResult) (view, error) {
	after, err := letterID(cmp.Or(r.URL.Query().Get("after"), "0"))
	if err != nil {
		return view{}, err
	}
	page, err := deadletter.List(r.Context(), c.queries, deadletter.Filter{After: after}, pageSize)
	return view{template: "dead-letters.html", title: "Dead letters", data: lettersPage{page, retried}}, err
}

func (c *Console) deadLetter(r *http.Request) (view, error) {
	id, err := letterID(r.PathValue("id"))
	if err != nil {
		return view{}, err
	}
	letter, err := deadletter.Open(r.Context(), c.queries, id)
	return view{template: "dead-letter.html", title: fmt.Sprint("Dead letter ", id), data: &letter}, err
}

func (c *Console) retry(r *http.Request) (_ view, err error) {
	r.Body = http.MaxBytesReader(nil, r.Body, maxFormBytes)
	if r.ParseForm() != nil || len(r.PostForm["id"]) == 0 || len(r.PostForm["id"]) > pageSize {
		return view{}, pageError{http.StatusBadRequest, fmt.Sprintf("Name 1 to %d dead letters to retry.", pageSize)}
	}
	results := make([]retryResult, len(r.PostForm["id"]))
	for i, text := range r.PostForm["id"] {
		if results[i].ID, err = letterID(text); err != nil {
			return view{}, err
		}
	}
	for i := range results {
		results[i].Receipt, err = c.config.Retrier.Retry(r.Context(), results[i].ID)
		if results[i].Gone = errors.Is(err, deadletter.ErrUnknown); err != nil && !results[i].Gone {
			return view{}, err
		}
	}
	return c.listLetters(r, results)
}
