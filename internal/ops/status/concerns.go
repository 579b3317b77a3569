package status

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/pawl/pawl/internal/platform/loss"
	"github.com/pawl/pawl/schema"
)

const (
	// slowBacklog is how long an event may wait before that is a concern.
	slowBacklog = 30 * time.Second
	nearlyFull  = 0.8
)

// A Kind says what a Concern is about. Programs may rely on it.
type Kind string

// The kinds.
const (
	NATSDown          Kind = "nats_down"
	CannotStore       Kind = "cannot_store"
	DatabaseDown      Kind = "database_down"
	LostEvents             = Kind(loss.Events)
	Rewound                = Kind(loss.Rewound)
	RefusedSignatures      = Kind(loss.Signatures)
	WrongMode              = Kind(loss.WrongMode)
	RivalStreams      Kind = "rival_streams"
	NoConsumer        Kind = "no_consumer"
	JobFailing        Kind = "job_failing"
	BacklogOld        Kind = "backlog_old"
	StreamNearlyFull  Kind = "stream_nearly_full"
	HeldEvents        Kind = "held_events"
	HeldRows          Kind = "held_rows"
	DeadLetters       Kind = "dead_letters"
	NoticesWaiting    Kind = "notices_waiting"
	NoticesGivenUp    Kind = "notices_given_up"
)

// Kinds lists every Kind, the gravest first.
var Kinds = []Kind{
	NATSDown, CannotStore, DatabaseDown, LostEvents, Rewound, RefusedSignatures, WrongMode, RivalStreams,
	NoConsumer, JobFailing, BacklogOld, StreamNearlyFull, HeldEvents, HeldRows, DeadLetters, NoticesWaiting, NoticesGivenUp,
}

// A Concern is one thing that is wrong with the pipeline. With none, every event that reached Pawl is applied or about to be.
type Concern struct {
	Kind Kind `json:"kind"`
	// Stream, Count and Since are set where they apply.
	Stream schema.Stream `json:"stream,omitzero"`
	Count  int64         `json:"count,omitzero"`
	Since  time.Time     `json:"since,omitzero"`
	// Summary says what is wrong, and Remedy what to do. Both are sentences for people.
	Summary string `json:"summary"`
	Remedy  string `json:"remedy"`
}

func (c Concern) String() string { return c.Summary + " " + c.Remedy }

func (s *Status) raise(c Concern, summary string, args ...any) {
	c.Summary, c.Since = fmt.Sprintf(summary, args...), c.Since.UTC()
	s.Concerns = append(s.Concerns, c)
}

// judge adds the concerns that follow from the figures, and puts all in order.
func (s *Status) judge(now time.Time) {
	if s.NATSErr != nil {
		s.raise(Concern{Kind: NATSDown, Remedy: "Bring NATS back."},
			"NATS does not answer, so new events are refused and their senders try again later. The error: %v.", s.NATSErr)
	}
	if s.DatabaseErr != nil {
		s.raise(Concern{Kind: DatabaseDown, Remedy: "Events are still stored, and are applied as soon as it is back: nothing needs replaying."},
			"PostgreSQL does not answer. The error: %v.", s.DatabaseErr)
	}
	if s.DeadLetters > 0 {
		s.raise(Concern{Kind: DeadLetters, Count: s.DeadLetters, Remedy: "See why with `pawl dead-letters list`, then retry or discard them."},
			"Events that could not be applied: %d.", s.DeadLetters)
	}
	for _, stream := range s.Streams {
		s.judgeStream(stream, now)
	}
	slices.SortStableFunc(s.Concerns, func(a, b Concern) int { return cmp.Compare(slices.Index(Kinds, a.Kind), slices.Index(Kinds, b.Kind)) })
}

const startConsumers = "Check that a Pawl with the role consumers is running."

func (s *Status) judgeStream(stream Stream, now time.Time) {
	kind := stream.Kind
	if unowned := len(stream.Partitions) - stream.Owned(); unowned > 0 && s.DatabaseErr == nil {
		s.raise(Concern{Kind: NoConsumer, Stream: kind, Count: int64(unowned), Remedy: startConsumers},
			"Nobody applies %d of the %s stream's %d partitions.", unowned, kind, len(stream.Partitions))
	}
	if oldest := stream.OldestPendingAt(); oldest != nil && now.Sub(*oldest) > slowBacklog {
		s.raise(Concern{Kind: BacklogOld, Stream: kind, Count: stream.Pending, Since: *oldest, Remedy: "If it is not catching up, Pawl's log says why."},
			"The %s stream is %s behind. Those whose events wait there still have their old state.", kind, now.Sub(*oldest).Round(time.Second))
	}
	if stream.MaxBytes > 0 && float64(stream.Bytes) > nearlyFull*float64(stream.MaxBytes) {
		s.raise(Concern{Kind: StreamNearlyFull, Stream: kind, Remedy: "Clear the backlog, or raise --stream-max-bytes."},
			"The %s stream is %d%% full, and refuses events once it is full.", kind, 100*stream.Bytes/stream.MaxBytes)
	}
	if stream.Rivals > 0 {
		s.raise(Concern{Kind: RivalStreams, Stream: kind, Count: stream.Rivals, Remedy: "Give all instances the same --nats-url."},
			"Another %s stream feeds this database.", kind)
	}
}

func (s *Status) raiseLoss(l loss.Loss) {
	c := Concern{Kind: Kind(l.Kind), Stream: l.Stream, Count: l.Occurrences, Since: l.Since}
	since, until := schema.TimeOf(&l.Since), schema.TimeOf(&l.Until)
	switch l.Kind {
	case loss.Rewound:
		c.Count = 0 // A restore and the journal may both report the same one.
		c.Remedy = "Pawl replays the streams and tells the application again by itself. Redo the grants, protections, links, " +
			"changes of members, usage counts and direct task calls of that time, then run `pawl dismiss rewound`."
		s.raise(c, "The database went back in time, by %s. What was written to it between %s and %s may be lost.", l.Detail, since, until)
	case loss.Signatures:
		c.Remedy = "If Stripe shows failed deliveries, correct --stripe-webhook-secret or the clock, then run `pawl catch-up`. " +
			"If they were not Stripe's, run `pawl dismiss refused_signatures`."
		s.raise(c, "Webhooks refused for their signatures from %s to %s: %d. For the last one, %s.", since, until, l.Occurrences, l.Detail)
	case loss.WrongMode:
		c.Remedy = "If they were meant for this Pawl, correct --stripe-mode, then run `pawl catch-up`. " +
			"Otherwise remove that mode's endpoint in Stripe, and run `pawl dismiss wrong_mode`."
		s.raise(c, "Events ignored from %s to %s because %s: %d.", since, until, l.Detail, l.Occurrences)
	default:
		c.Count = 0 // Nobody knows how many events were lost.
		c.Remedy = "Run `pawl catch-up`; a Pawl with --stripe-api-key does so by itself. " +
			"After 30 days, run `pawl import` and `pawl dismiss lost_events` instead."
		if l.Stream == schema.StreamTasks {
			c.Remedy = "Have the producers send that time's events again, then run `pawl dismiss lost_events --stream tasks`."
		}
		s.raise(c, "Events that the %s stream stored from %s to %s may be lost, because %s.", l.Stream, since, until, l.Detail)
	}
}
