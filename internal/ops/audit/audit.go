// Package audit keeps the record of what operators did, from the console, the commands and the API.
// An action is recorded before it begins, so even one that a crash cuts short leaves a trace.
package audit

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/schema"
)

const (
	maxTextBytes  = 1000
	finishTimeout = 5 * time.Second
)

// Via says which way an action came in.
type Via string

// The ways.
const (
	Console Via = "console"
	Command Via = "command"
	API     Via = "api"
)

// An Origin says who asks for an action, and why.
type Origin struct {
	Via Via
	// Actor is the name that the person gave or runs under. Pawl has no accounts, so nothing proves it.
	Actor string
	Note  string
	// Request, if set, makes the action happen at most once.
	Request string
}

// An Action is one thing that is done to one subject.
type Action struct {
	// Kind is the name of the command that does it.
	Kind string `json:"kind"`
	// Subject is the id that is acted on. It is empty for an action on the whole installation.
	Subject string `json:"subject"`
	// An empty User is recorded as the subject's owner.
	User    string `json:"user_id"`
	Summary string `json:"summary"`
	// Note, if set, replaces the Origin's.
	Note string `json:"note"`
}

// ErrRepeated reports that an Origin's Request has been carried out before, or is being carried out now.
var ErrRepeated = errors.New("this has been submitted already")

// CheckNote reports whether a note can be stored. Its error completes a sentence that begins with the field's name.
func CheckNote(note string) error {
	if len(note) > rules.MaxGrantNote || !utf8.ValidString(note) || strings.Contains(note, "\x00") {
		return fmt.Errorf("must be at most %d bytes of UTF-8, with no NUL", rules.MaxGrantNote)
	}
	return nil
}

// Do records actions, runs the work that carries them out, and records how that ended. The work returns
// a few words on its result, or none. If the actions cannot be recorded, the work is not run.
func Do(ctx context.Context, q *db.Queries, by Origin, actions []Action, work func() (result string, err error)) error {
	if err := CheckNote(by.Note); err != nil {
		return fmt.Errorf("the note %w", err)
	}
	start := db.StartActionsParams{Request: cmp.Or(by.Request, rand.Text()), Via: string(by.Via), Actor: db.Text(by.Actor, schema.MaxKeyBytes)}
	for _, a := range actions {
		start.Kinds, start.Summaries = append(start.Kinds, a.Kind), append(start.Summaries, db.Text(a.Summary, maxTextBytes))
		start.Subjects, start.UserIds = append(start.Subjects, db.Text(a.Subject, schema.MaxKeyBytes)), append(start.UserIds, db.Text(a.User, schema.MaxKeyBytes))
		start.Notes = append(start.Notes, db.Text(cmp.Or(a.Note, by.Note), rules.MaxGrantNote))
	}
	started, err := q.StartActions(ctx, start)
	switch {
	case err != nil:
		return fmt.Errorf("record the action: %w", err)
	case started == 0 && by.Request != "":
		return ErrRepeated
	}

	result, failure := work()
	outcome := Done
	if failure != nil {
		outcome, result = Failed, failure.Error()
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), finishTimeout)
	defer cancel()
	if err := q.FinishActions(ctx, string(outcome), db.Text(result, maxTextBytes), start.Request); err != nil && failure == nil {
		return fmt.Errorf("it was done, but that could not be recorded: %w", err)
	}
	return failure
}
