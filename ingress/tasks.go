package ingress

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/pawl/pawl/internal/platform/auth"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/platform/stream"
	"github.com/pawl/pawl/schema"
)

const (
	codeInvalidRequest = "invalid_request"
	codeDeadLetter     = "dead_letter"
	// drainWait is how long a caller goes on waiting for a result once a shutdown has begun.
	drainWait = 3 * time.Second
)

type tasks struct {
	serving   context.Context
	publisher *stream.Publisher
	*meter
}

// NewTasks returns the handler of task events, which must stand behind auth.Guard.
// Its 200 and 202 both mean that the event is on disk. The registry may be nil.
func NewTasks(serving context.Context, publisher *stream.Publisher, registry prometheus.Registerer) httpjson.Func {
	t := tasks{serving, publisher, newMeter(registry, schema.StreamTasks, []string{codeInvalidRequest, codeDeadLetter})}
	return t.measure(t.receive)
}

func (t tasks) receive(w http.ResponseWriter, r *http.Request) error {
	wait, err := httpjson.Wait(r)
	if err != nil {
		return err
	}
	event, err := readTaskEvent(w, r)
	if err != nil {
		return err
	}
	// Written afresh, because a JWT may have replaced the body's user.
	body, err := json.Marshal(event)
	if err != nil {
		return err
	}

	receipt, err := t.store(r.Context(), event.UserID, body, wait)
	switch {
	case err != nil:
		return t.notStored(r, err)
	case receipt == nil:
		return httpjson.JSON(w, http.StatusAccepted, struct {
			ID     string `json:"id"`
			UserID string `json:"user_id"`
		}{event.ID, event.UserID})
	case receipt.Outcome == schema.OutcomeDead:
		// The cause may quote the database, so it is for operators.
		return httpjson.Errorf(http.StatusUnprocessableEntity, codeDeadLetter, "the event could not be applied; `pawl dead-letters list` has the cause")
	}
	return httpjson.JSON(w, http.StatusOK, receipt)
}

func readTaskEvent(w http.ResponseWriter, r *http.Request) (schema.TaskEvent, error) {
	body, err := httpjson.ReadBody(w, r, schema.MaxTaskEventBytes)
	if err != nil {
		return schema.TaskEvent{}, err
	}
	event, err := schema.DecodeTaskEvent(body, auth.CallerOf(r).UserID)
	if malformed, ok := errors.AsType[*schema.TaskEventError](err); ok {
		problem := httpjson.Errorf(http.StatusBadRequest, codeInvalidRequest, "%v", malformed)
		problem.Field = malformed.Field
		return event, problem
	}
	return event, err
}

// store returns a receipt if one comes within wait.
func (t tasks) store(ctx context.Context, user string, body []byte, wait time.Duration) (*schema.Receipt, error) {
	if wait == 0 {
		return nil, t.publisher.Publish(ctx, user, body)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// A 202 is better than a connection cut at the end of the drain.
	defer context.AfterFunc(t.serving, func() { time.AfterFunc(drainWait, cancel) })()
	return t.publisher.PublishAndWait(ctx, user, body, wait)
}
