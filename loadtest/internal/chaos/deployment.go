package chaos

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/pawl/pawl/loadtest/internal/rig"
	"github.com/pawl/pawl/schema"
)

const (
	pawlInstances = 3
	// patience bounds each wait that no promise bounds.
	patience     = 90 * time.Second
	tryTimeout   = 5 * time.Second
	pollInterval = 100 * time.Millisecond

	currentStreams = "SELECT DISTINCT ON (kind) id FROM pawl.streams ORDER BY kind, registered_at DESC"
)

var streams = []schema.Stream{schema.StreamStripe, schema.StreamTasks}

// A deployment is a whole installation: a NATS cluster, PostgreSQL behind a proxy, and three Pawls with every role.
type deployment struct {
	rig        *rig.Rig
	nats       natsCluster
	database   *rig.Database
	toDatabase *rig.Proxy
	pawls      []*rig.Pawl
}

func (s *deployment) open(ctx context.Context) (err error) {
	if err := s.nats.open(ctx); err != nil {
		return err
	}
	if s.database, err = s.rig.NewDatabase(ctx); err != nil {
		return err
	}
	if s.toDatabase, err = rig.StartProxy(s.database.Address(), 0); err != nil {
		return err
	}
	for range pawlInstances {
		pawl, err := s.rig.StartPawl(ctx, append(s.nats.pawlFlags(), "--database-url", s.database.URLVia(s.toDatabase.Address()))...)
		if pawl != nil && pawl.Process != nil {
			s.pawls = append(s.pawls, pawl)
		}
		if err != nil {
			return err
		}
	}
	return s.whole(ctx)
}

// whole waits until every process plays its part again.
func (s *deployment) whole(ctx context.Context) error {
	for _, kind := range streams {
		if _, err := s.nats.replicated(ctx, kind); err != nil {
			return err
		}
	}
	for _, pawl := range s.pawls {
		if err := pawl.AwaitReady(ctx, pawl.API.APIURL+"/readyz"); err != nil {
			return err
		}
	}
	return s.awaitTrue(ctx, "each Pawl to own partitions of each stream", `
		SELECT count(DISTINCT (stream_id, owner)) = $1 AND bool_and(expires_at > now()) FROM pawl.leases WHERE stream_id IN (`+currentStreams+")",
		len(s.pawls)*len(streams))
}

// settle waits until each Pawl says that nothing is pending.
func (s *deployment) settle(ctx context.Context) error {
	for _, pawl := range s.pawls {
		if err := await(ctx, "all stored events to be applied", pawl.API.Settle); err != nil {
			return err
		}
	}
	return nil
}

func (s *deployment) awaitTrue(ctx context.Context, what, query string, args ...any) error {
	return await(ctx, what, func(ctx context.Context) error {
		var holds bool
		err := s.database.QueryRow(ctx, query, args...).Scan(&holds)
		return cmp.Or(err, notYetUnless(holds))
	})
}

// execute runs a command to its end.
func (s *deployment) execute(ctx context.Context, name string, cmd *exec.Cmd) error {
	process, err := s.rig.Start(name, cmd)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return process.Wait(ctx)
}

func (s *deployment) logTails() string {
	var tails strings.Builder
	for _, server := range s.nats.servers {
		if server.Process != nil {
			fmt.Fprintf(&tails, "\n== %s\n%s", server.name, server.LogTail())
		}
	}
	for i, pawl := range s.pawls {
		fmt.Fprintf(&tails, "\n== pawl-%d\n%s", i+1, pawl.LogTail())
	}
	return tails.String()
}

func (s *deployment) close() {
	for _, pawl := range s.pawls {
		pawl.Kill()
	}
	s.nats.close()
	if s.toDatabase != nil {
		s.toDatabase.Close()
	}
	if s.database != nil {
		s.database.Close()
	}
}

func notYetUnless(happened bool) error {
	if happened {
		return nil
	}
	return errors.New("it did not happen")
}

// await tries until a try succeeds, or patience runs out.
func await(ctx context.Context, what string, try func(context.Context) error) error {
	for deadline := time.Now().Add(patience); ; {
		briefly, cancel := context.WithTimeout(ctx, tryTimeout)
		err := try(briefly)
		cancel()
		if err == nil {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("waited %s for %s: %w", patience, what, err)
		}
		if pause(ctx, pollInterval); ctx.Err() != nil {
			return fmt.Errorf("wait for %s: %w", what, context.Cause(ctx))
		}
	}
}

func pause(ctx context.Context, length time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
}
