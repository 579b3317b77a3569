package userdata

import (
	"context"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/platform/deadletter"
	"github.com/pawl/pawl/schema"
)

// lettersAtOnce bounds the bodies held in memory.
const lettersAtOnce = 50

// DeadLetters returns up to limit letters that are stored under one of the keys,
// or name the user or one of their customers. An event that was never applied
// has left no row that would tie it to them, so its body has to be read.
func (r *Records) DeadLetters(ctx context.Context, q *db.Queries, keys []string, limit int) (letters []deadletter.Letter, err error) {
	params := db.ListDeadLettersMentioningParams{PageSize: lettersAtOnce}
	for _, key := range slices.Concat(keys, []string{r.User}) {
		params.Keys = append(params.Keys, []byte(key))
	}
	for _, id := range slices.Concat(r.Customers, []string{r.User}) {
		if id != "" {
			params.Texts = append(params.Texts, []byte(id))
		}
	}
	for {
		rows, err := q.ListDeadLettersMentioning(ctx, params)
		if err != nil {
			return nil, fmt.Errorf("read dead letters: %w", err)
		}
		for _, row := range rows {
			if params.AfterID = row.ID; len(letters) < limit && r.isAbout(row, keys) {
				letters = append(letters, deadletter.LetterOf(row))
			}
		}
		if len(rows) < lettersAtOnce || len(letters) == limit {
			return letters, nil
		}
	}
}

func (r *Records) isAbout(letter db.PawlDeadLetter, keys []string) bool {
	if schema.Stream(letter.Stream) == schema.StreamTasks {
		return r.User != "" && (string(letter.Key) == r.User || gjson.GetBytes(letter.Body, "user_id").Str == r.User)
	}
	if slices.Contains(keys, string(letter.Key)) {
		return true
	}
	object := gjson.GetBytes(letter.Body, "data.object")
	named := schema.Metadata{}
	for key, value := range object.Get("metadata").Map() {
		named[key] = value.String()
	}
	named[schema.ClientReferenceID] = object.Get(schema.ClientReferenceID).String()
	customer := object.Get("customer").Str
	if user := r.policy.User(named); user != "" && r.User != "" {
		// An id that has no row is taken for a user's, but may be that of a customer whose only event is dead.
		return r.User == user || r.User == customer
	}
	return customer != "" && customer == r.User || slices.Contains(r.Customers, customer)
}
