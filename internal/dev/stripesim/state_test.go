package stripesim

import (
	"os"
	"reflect"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

func TestSavedObjectsHaveOnlyExportedFields(t *testing.T) {
	var check func(reflect.Type)
	check = func(kind reflect.Type) {
		switch kind.Kind() {
		case reflect.Slice, reflect.Pointer, reflect.Map:
			check(kind.Elem())
		case reflect.Struct:
			for i := 0; i < kind.NumField() && kind != reflect.TypeFor[time.Time](); i++ {
				if field := kind.Field(i); field.IsExported() {
					check(field.Type)
				} else {
					t.Errorf("%s.%s would be lost at a restart", kind.Name(), field.Name)
				}
			}
		}
	}
	check(reflect.TypeFor[state]())
}

func TestTimePassesTheSameAfterARestart(t *testing.T) {
	before := New(Config{})
	price := before.AddPrice(Price{Amount: 1000})
	paying, failing := Must(before.Subscribe(Order{Price: price.ID, TrialDays: 14})), Must(before.Subscribe(Order{Price: price.ID}))
	Must(before.SetDeclining(failing.Customer, true))
	before.Advance(10 * day)

	a := New(Config{})
	if err := a.Load(Must(before.Save())); err != nil {
		t.Fatal(err)
	}
	for i, event := range before.Events() {
		if got, want := string(a.Events()[i].Payload()), string(event.Payload()); got != want {
			t.Errorf("an event is now %s, want %s", got, want)
		}
	}
	a.Advance(23 * day)
	a.RunDue()
	if got := a.Subscription(failing.ID).Status; got != PastDue {
		t.Errorf("after a failed renewal the status is %s", got)
	}
	a.Advance(50 * day)
	a.RunDue()
	if s := a.Subscription(failing.ID); s.CancelReason != PaymentFailed || !s.EndedAt.Equal(failing.PeriodEnd.Add(15*day)) {
		t.Errorf("want a cancellation at the last retry, got %s at %s", s.CancelReason, s.EndedAt)
	}
	if s := a.Subscription(paying.ID); s.Status != Active || len(s.Invoices) != 4 {
		t.Errorf("83 days after a 14-day trial began, it is %s with %d invoices", s.Status, len(s.Invoices))
	}
}

// The file was saved by the first release that had a sandbox: a Checkout for two seats at $10 on 1 April 2026, and a refund of $1.
func TestAReleasesStateStillOpens(t *testing.T) {
	april := time.Date(2026, time.April, 1, 0, 0, 0, 0, time.UTC)
	a := New(Config{Start: april.Add(15 * day)})
	if err := a.Load(Must(os.ReadFile("testdata/312480a.gob"))); err != nil {
		t.Fatal(err)
	}
	for _, event := range a.Events() {
		if !jsontext.Value(event.Payload()).IsValid() {
			t.Errorf("the stored %s cannot be sent", event.Type)
		}
	}
	s := a.Subscriptions()[0]
	if cash := a.CashKept(s.LatestInvoice); cash != 1900 {
		t.Errorf("%d cents of the first invoice are kept, want 1900", cash)
	}
	change := a.Invoice(Must(a.ChangePlan(s.ID, Change{Quantity: 3})).LatestInvoice)
	if change.Total != 500 || change.Lines[0].Credits.Invoice != s.LatestInvoice {
		t.Errorf("a third seat for half a month gave %+v", change)
	}
}
