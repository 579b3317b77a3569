package status

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/schema"
)

const probeTimeout = time.Second

// Consumers are the instances that apply events.
type Consumers struct {
	Alive []string
	// SleeperErr is set if one went to sleep, and does not answer.
	SleeperErr error
}

// ReadConsumers asks the database. A sleeping instance sends no heartbeat, and may have been killed since, so it is asked itself.
func ReadConsumers(ctx context.Context, q *db.Queries) (Consumers, error) {
	instances, err := q.ListLiveInstances(ctx)
	var c Consumers
	for _, instance := range instances {
		if instance.WakeURL != "" {
			if err := probe(ctx, instance.WakeURL); err != nil {
				c.SleeperErr = err
				continue
			}
		}
		c.Alive = append(c.Alive, instance.ID)
	}
	return c, err
}

// probe asks a sleeping instance whether it lives, which does not wake it.
func probe(ctx context.Context, wakeURL string) error {
	health, err := url.JoinPath(wakeURL, "../healthz")
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, health, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", health, response.Status)
	}
	return nil
}

// readConsumers stands in for the streams' own figures when only the database can be asked.
func (r *Reader) readConsumers(ctx context.Context, s *Status) error {
	consumers, err := ReadConsumers(ctx, r.queries)
	if err != nil {
		return err
	}
	// No stream has an empty id, so every one that is being read counts.
	read, err := r.queries.CountRivalStreams(ctx, string(schema.StreamStripe), "")
	switch {
	case err != nil:
		return err
	case consumers.SleeperErr != nil && len(consumers.Alive) == 0:
		s.raise(Concern{Kind: NoConsumer, Remedy: "Start it again or, if its private listener cannot be reached from here, ask on its own machine."},
			"Pawl went to sleep and does not answer, so it may have been killed. The error: %v.", consumers.SleeperErr)
	case read == 0:
		s.raise(Concern{Kind: NoConsumer, Remedy: "Start one."}, "No Pawl with the role consumers is applying events.")
	case read > 1:
		s.raise(Concern{Kind: RivalStreams, Count: read - 1, Remedy: "Run one instance, or give them all the same --nats-url."},
			"%d different streams feed this database.", read)
	}
	return nil
}
