package schema_test

import (
	"testing"

	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/schema"
)

func BenchmarkRenewal(b *testing.B) {
	stripe := stripesim.New(stripesim.Config{Seed: 1, Format: stripesim.Format{Shape: stripesim.BeforeBasil, FullSize: true}})
	subscription := stripesim.Must(stripe.Subscribe(stripesim.Order{Price: stripe.AddPrice(stripesim.Price{Amount: 900}).ID}))
	stripesim.Must(stripe.EndPeriod(subscription.ID))
	events := stripe.Events()
	body := events[len(events)-1].Payload()
	b.Run("route", func(b *testing.B) {
		for b.Loop() {
			stripesim.Must(schema.RouteStripeEvent(body))
		}
	})
	b.Run("decode", func(b *testing.B) {
		for b.Loop() {
			stripesim.Must(schema.DecodeStripeEvent(body))
		}
	})
}
