package service

import (
	"context"
	"time"

	"github.com/pawl/pawl/internal/app/notify"
	"github.com/pawl/pawl/internal/billing/notices"
)

// noticeRestartPause is how soon the sender tries again after the database has failed it.
const noticeRestartPause = 500 * time.Millisecond

// wireNotices comes before the writer is made, since that wakes the sender.
func (s *Service) wireNotices() (err error) {
	if s.sender, err = notify.New(s.config.Notify, s.pool, s.registry); err != nil {
		return err
	}
	s.databaseMetrics.MustRegister(notify.Gauge(s.queries))
	if s.config.Roles.Consumers && len(s.sender.URLs()) > 0 {
		s.agenda.params.NoticeUrls, s.agenda.starters[dueNotices] = s.sender.URLs(), s.sender.Wake
		s.whenDue(overdueInvoices, "tell of overdue invoices", func(ctx context.Context) error { return notices.TellOverdue(ctx, s.pool) })
		s.repeat("send notices", noticeRestartPause, s.sender.Run)
	}
	return nil
}
