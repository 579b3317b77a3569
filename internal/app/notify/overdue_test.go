package notify_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/pawl/pawl/internal/app/notify"
	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/receiver"
	"github.com/pawl/pawl/internal/testkit/scenario"
	"github.com/pawl/pawl/schema"
)

func TestAnEmailedInvoiceIsToldWhenItFallsDueWithNoEvent(t *testing.T) {
	t.Parallel()
	app := fixture{T: t}.newReceiver()
	pawl := pawltest.Start(t, func(config *service.Config) {
		config.Notify = notify.Config{URLs: []string{app.URL()}, Secrets: []string{receiver.Secret}}
	})
	now := schema.Time(time.Now().Unix())
	pawl.Deliver(renewal("ann", 0))
	for id, days := range map[string]int{"in_long_ago": -4, "in_tomorrow": 1, "in_next_week": 7} {
		pawl.Deliver(scenario.Event("evt_"+id, "invoice.finalized", now, fmt.Sprintf(
			`{"id":%q,"subscription":"sub_ann","customer":"cus_ann","status":"open","due_date":%d}`, id, now.Add(time.Duration(days)*24*time.Hour))))
	}
	pawl.Settle()

	pawl.Exec("SELECT pawl.set_clock_ahead(2 * 86400)")
	var told []string
	pawltest.Eventually(t, "the notice", func() bool {
		for _, notice := range app.Notices() {
			if invoice := notice.Get("invoice_id"); invoice.Exists() {
				told = append(told, invoice.Str)
			}
		}
		return len(told) > 0
	})
	if !slices.Equal(told, []string{"in_tomorrow"}) {
		t.Errorf("the application was told of %q", told)
	}
}
