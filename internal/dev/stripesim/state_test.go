package stripesim

import (
	"reflect"
	"testing"
	"time"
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
