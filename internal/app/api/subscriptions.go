package api

import (
	"net/http"
	"slices"
	"strings"
	"time"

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
	if err := checkAt(request.At); err != nil {
		return err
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
		Quantity       *int64             `json:"quantity"`
		Price          string             `json:"price"`
		AllowHidden    bool               `json:"allow_hidden"`
		Bill           subscriptions.Bill `json:"bill"`
		At             string             `json:"at"`
		ProrationDate  *time.Time         `json:"proration_date"`
		Preview        bool               `json:"preview"`
		SubscriptionID string             `json:"subscription_id"`
	}
	if err := httpjson.ReadOptionalJSON(w, r, &request); err != nil {
		return err
	}
	if err := checkAt(request.At); err != nil {
		return err
	}
	target := subscriptions.Target{User: user, Subscription: request.SubscriptionID}
	item := subscriptions.Item{
		Name:          r.PathValue("name"),
		Quantity:      request.Quantity,
		Price:         request.Price,
		AllowHidden:   request.AllowHidden,
		Bill:          request.Bill,
		AtPeriodEnd:   request.At == "period_end",
		ProrationDate: request.ProrationDate,
	}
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

func checkAt(at string) error {
	if !slices.Contains([]string{"", "period_end", "now"}, at) {
		return httpjson.Invalid("at", `must be "period_end" or "now"`)
	}
	return nil
}

func (s sellingAPI) endTrial(w http.ResponseWriter, r *http.Request, user string) error {
	var request struct {
		Preview        bool   `json:"preview"`
		SubscriptionID string `json:"subscription_id"`
	}
	if err := httpjson.ReadOptionalJSON(w, r, &request); err != nil {
		return err
	}
	target := subscriptions.Target{User: user, Subscription: request.SubscriptionID}
	if request.Preview {
		preview, err := s.changer.PreviewEndTrial(r.Context(), target)
		if err != nil {
			return err
		}
		return httpjson.JSON(w, http.StatusOK, preview)
	}
	if err := s.changer.EndTrial(r.Context(), target); err != nil {
		return err
	}
	return s.answerEntitlement(w, r, user)
}

func (s sellingAPI) putDiscount(w http.ResponseWriter, r *http.Request, user string) error {
	var request struct {
		Coupon         string `json:"coupon"`
		PromotionCode  string `json:"promotion_code"`
		SubscriptionID string `json:"subscription_id"`
	}
	if err := httpjson.ReadJSON(w, r, &request); err != nil {
		return err
	}
	// People paste codes with spaces around them.
	discount := subscriptions.Discount{Coupon: request.Coupon, PromotionCode: strings.TrimSpace(request.PromotionCode)}
	var err error
	switch {
	case discount.Coupon != "" && discount.PromotionCode != "":
		err = httpjson.Invalid("promotion_code", "cannot be given with coupon")
	case discount.Coupon != "":
		err = httpjson.CheckID("coupon", discount.Coupon)
	default:
		err = httpjson.CheckID("promotion_code", discount.PromotionCode)
	}
	if err != nil {
		return err
	}
	target := subscriptions.Target{User: user, Subscription: request.SubscriptionID}
	if err := s.changer.SetDiscount(r.Context(), target, discount); err != nil {
		return err
	}
	return s.answerEntitlement(w, r, user)
}

func (s sellingAPI) deleteDiscount(w http.ResponseWriter, r *http.Request, user string) error {
	target := subscriptions.Target{User: user, Subscription: r.URL.Query().Get("subscription_id")}
	if err := s.changer.SetDiscount(r.Context(), target, subscriptions.Discount{}); err != nil {
		return err
	}
	return s.answerEntitlement(w, r, user)
}
