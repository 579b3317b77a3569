package status

import (
	"fmt"
	"time"
)

const (
	// slowBacklog is how long an event may wait before the backlog is reported as a concern.
	slowBacklog = 30 * time.Second
	nearlyFull  = 0.8
)

// OldestPendingAt returns when the event that has waited longest was stored, if any waits.
func (s Stream) OldestPendingAt() (oldest *time.Time) {
	for _, p := range s.Partitions {
		if at := p.OldestPendingAt; at != nil && (oldest == nil || at.Before(*oldest)) {
			oldest = at
		}
	}
	return oldest
}

// Owned counts the partitions that some instance applies.
func (s Stream) Owned() (owned int) {
	for _, p := range s.Partitions {
		if p.Owner != "" {
			owned++
		}
	}
	return owned
}

// Space says how much of its limit the stream takes.
func (s Stream) Space() string {
	return fmt.Sprintf("%.1f of %d MiB", float64(s.Bytes)/(1<<20), s.MaxBytes>>20)
}

// Concerns says what is wrong with the pipeline itself, and what to do, the gravest first.
func (s Status) Concerns(now time.Time) (concerns []string) {
	add := func(format string, args ...any) { concerns = append(concerns, fmt.Sprintf(format, args...)) }
	if s.NATSErr != nil {
		add("NATS does not answer, so new events are refused and their senders try again later. Bring NATS back. The error: %v", s.NATSErr)
	}
	if s.DatabaseErr != nil {
		add("PostgreSQL does not answer. Events are still stored, and are applied as soon as it is back: nothing needs replaying. The error: %v", s.DatabaseErr)
	}
	for _, stream := range s.Streams {
		if unowned := len(stream.Partitions) - stream.Owned(); unowned > 0 && s.DatabaseErr == nil {
			add("Nobody applies %d of the %s stream's %d partitions. Check that a Pawl with the role consumers is running.", unowned, stream.Kind, len(stream.Partitions))
		}
		if oldest := stream.OldestPendingAt(); oldest != nil && now.Sub(*oldest) > slowBacklog {
			add("The %s stream is %s behind. Those whose events wait there still have their old state.", stream.Kind, now.Sub(*oldest).Round(time.Second))
		}
		if stream.MaxBytes > 0 && float64(stream.Bytes) > nearlyFull*float64(stream.MaxBytes) {
			add("The %s stream is %d%% full, and refuses events once it is full. Clear the backlog, or raise --stream-max-bytes.", stream.Kind, 100*stream.Bytes/stream.MaxBytes)
		}
		if stream.Rivals > 0 {
			add("Another %s stream feeds this database. Give all instances the same --nats-url.", stream.Kind)
		}
	}
	return concerns
}
