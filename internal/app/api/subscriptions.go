package api

import (
	"net/http"

	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/internal/stripe/subscriptions"
)

// change wraps a handler that changes something of a user's at Stripe. It finishes even if its caller hangs up.
func (s sellingAPI) change(handler func(w http.ResponseWriter, r *http.Request, user string) error) httpjson.Func {
	return s.needsKey(func(w http.ResponseWriter, r *http.Request) error {
		user, err := httpjson.PathID(r, "id")
		if err != nil {
			return err
		}
		ctx, cancel := stripeapi.OutliveCaller(r.Context())
		defer cancel()
		return handler(w, r.WithContext(ctx), user)
	})
}

func (s sellingAPI) cancel(w http.ResponseWriter, r *http.Request, user string) error {
	var request struct {
		At             string `json:"at"`
		SubscriptionID string `json:"subscription_id"`
	}
	if err := httpjson.ReadOptionalJSON(w, r, &request); err != nil {
		return err
	}
	switch request.At {
	case "", "period_end", "now":
	default:
		return httpjson.Invalid("at", `must be "period_end" or "now"`)
	}
	target := subscriptions.Target{User: user, Subscription: request.SubscriptionID}
	if err := s.changer.Cancel(r.Context(), target, request.At == "now"); err != nil {
		return err
	}
	return s.answerEntitlement(w, r, user)
}

func (s sellingAPI) resume(w http.ResponseWriter, r *http.Request, user string) error {
	var request struct {
		SubscriptionID string `json:"subscription_id"`
	}
	if err := httpjson.ReadOptionalJSON(w, r, &request); err != nil {
		return err
	}
	target := subscriptions.Target{User: user, Subscription: request.SubscriptionID}
	if err := s.changer.Resume(r.Context(), target); err != nil {
		return err
	}
	return s.answerEntitlement(w, r, user)
}

func (s sellingAPI) putItem(w http.ResponseWriter, r *http.Request, user string) error {
	var request struct {
		Quantity       *int64 `json:"quantity"`
		Price          string `json:"price"`
		Preview        bool   `json:"preview"`
		SubscriptionID string `json:"subscription_id"`
	}
	if err := httpjson.ReadOptionalJSON(w, r, &request); err != nil {
		return err
	}
	target := subscriptions.Target{User: user, Subscription: request.SubscriptionID}
	item := subscriptions.Item{Name: r.PathValue("name"), Quantity: request.Quantity, Price: request.Price}
	if request.Preview {
		preview, err := s.changer.PreviewItem(r.Context(), target, item)
		if err != nil {
			return err
		}
		return httpjson.JSON(w, http.StatusOK, preview)
	}
	if err := s.changer.SetItem(r.Context(), target, item); err != nil {
		return err
	}
	return s.answerEntitlement(w, r, user)
}
