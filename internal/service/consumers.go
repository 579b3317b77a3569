package service

import (
	"context"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/pawl/pawl/consumers/tasks"
	"github.com/pawl/pawl/internal/billing/members"
	"github.com/pawl/pawl/internal/billing/notices"
	"github.com/pawl/pawl/internal/ops/erasure"
	"github.com/pawl/pawl/internal/ops/retention"
	"github.com/pawl/pawl/internal/stripe/checkout"
	"github.com/pawl/pawl/internal/stripe/overage"
	"github.com/pawl/pawl/internal/stripe/stripesync"
	"github.com/pawl/pawl/internal/stripe/subscriptions"
)

const (
	prunePause = 10 * time.Minute
	// erasureLogPause is about how long a promoted standby goes without the erasures that it missed.
	erasureLogPause = 5 * time.Second
	// noticeRestartPause is how soon the sender tries again after the database has failed it.
	noticeRestartPause = 500 * time.Millisecond
)

// wireConsumers has this process apply both streams, and run every background job.
func (s *Service) wireConsumers(context.Context) error {
	if !s.config.Roles.Consumers {
		return nil
	}
	s.consume(s.stripeStream, s.writer)
	s.consume(s.tasksStream, tasks.New(s.registry))

	s.repeat("look for due work", agendaPause, s.followAgenda)
	s.whenDue(deadlines, "record passed deadlines", s.writer.Sweep)
	s.whenDue(recomputation, "recompute after a change of policy", s.writer.Recompute)
	s.whenDue(heldRows, "bring held rows up to date", s.writer.RetryHeld)
	s.wireNotices()
	s.wireStripeSync()
	s.wireSeats()
	s.wireOverage()
	s.wireRetention()
	if err := s.wireErasure(); err != nil {
		return err
	}
	return s.wireJournal()
}

func (s *Service) wireNotices() {
	// It runs without a URL too, so that no alert is left waiting when the last one is removed.
	s.whenDue(usageAlerts, "tell of usage alerts", func(ctx context.Context) error { return notices.TellThresholds(ctx, s.pool) })
	urls := s.sender.URLs()
	if len(urls) == 0 {
		return
	}
	s.agenda.params.NoticeUrls = urls
	s.agenda.starters[dueNotices] = s.sender.Wake
	s.whenDue(overdueInvoices, "tell of overdue invoices", func(ctx context.Context) error { return notices.TellOverdue(ctx, s.pool) })
	s.repeat("send notices", noticeRestartPause, s.sender.Run)
}

func (s *Service) wireStripeSync() {
	if s.stripe == nil {
		return
	}
	syncer := stripesync.New(s.pool, s.writer, s.stripe)
	s.whenDue(fetches, "fetch from Stripe", syncer.FetchDue)
	s.agenda.params.EventLife = stripesync.EventLife.Seconds()
	s.whenDue(catchUp, "catch up on lost events", syncer.CatchUpOnLoss)

	every := s.config.ReconcileEvery
	if every <= 0 {
		return
	}
	s.agenda.params.ReconcileEvery = every.Seconds()
	s.agenda.params.ReconcileRetry = min(every, stripesync.ReconcileRetry).Seconds()
	s.whenDue(reconciliation, "schedule reconciliation", func(ctx context.Context) error { return syncer.ReconcileIfDue(ctx, every) })
}

// wireSeats adds its job even without an API key, because the job is what then puts the cap back.
func (s *Service) wireSeats() {
	follower := members.Follower{Queries: s.queries, SetQuantity: s.newChanger().FollowMembers}
	s.whenDue(seatChecks, "set teams' quantities", follower.Work)
}

func (s *Service) wireOverage() {
	if s.stripe == nil {
		return
	}
	s.whenDue(usageReports, "report usage to Stripe", overage.New(s.pool, s.stripe.Background()).SendDue)
	s.whenDue(awaitedMeters, "add overage prices", s.newChanger().AddAwaitedMeters)
}

func (s *Service) newChanger() *subscriptions.Changer {
	guard := checkout.New(checkout.Config{Pool: s.pool, Writer: s.writer, Stripe: s.stripe})
	return subscriptions.New(subscriptions.Config{Pool: s.pool, Stripe: s.stripe, Checkout: guard})
}

func (s *Service) wireRetention() {
	pruner := retention.New(s.queries, s.config.Retention, s.registry)
	pause := min(prunePause, max(s.config.Retention, time.Second))
	s.repeat("prune what has expired", pause, pruner.Prune)
}

func (s *Service) wireErasure() error {
	js, err := jetstream.New(s.broker.Conn)
	if err != nil {
		return err
	}
	eraser := erasure.Eraser{
		Pool:      s.pool,
		Writer:    s.writer,
		Stripe:    s.stripeStream.Stream,
		Tasks:     s.tasksStream.Stream,
		JetStream: js,
		Checkout:  checkout.New(checkout.Config{Pool: s.pool, Writer: s.writer, Stripe: s.stripe}),
	}
	s.whenDue(erasures, "erase a user", eraser.Work)
	s.repeat("follow the log of erasures", erasureLogPause, eraser.FollowLog)
	return nil
}
