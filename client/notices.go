package client

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// A Notice is what Pawl posts to --notify-url. The one field that its Type calls for is set.
// For a type that is newer than this package, none is.
type Notice struct {
	Type      string
	Timestamp time.Time

	Change   *ChangeNotice   // entitlement.changed
	Payment  *PaymentNotice  // payment.failed and payment.recovered
	Transfer *TransferNotice // payment.succeeded and payment.refunded
	Trial    *TrialNotice    // trial.ending
	Access   *AccessNotice   // access.ending
	Usage    *UsageNotice    // usage.threshold
	Finding  *FindingNotice  // finding.opened
}

// A ChangeNotice tells of an entry of the change feed.
type ChangeNotice struct {
	UserID  string      `json:"user_id"`
	Version int64       `json:"version"`
	Source  string      `json:"source"`
	Causes  []string    `json:"causes"`
	Before  Entitlement `json:"before"`
	After   Entitlement `json:"after"`
}

// A PaymentNotice tells that an attempt to pay an invoice failed, or that such an invoice was paid.
type PaymentNotice struct {
	UserID         string     `json:"user_id"`
	SubscriptionID string     `json:"subscription_id"`
	InvoiceID      string     `json:"invoice_id"`
	BillingReason  string     `json:"billing_reason"`
	Amount         int64      `json:"amount"`
	Currency       string     `json:"currency"`
	At             time.Time  `json:"at"`
	NextAttemptAt  *time.Time `json:"next_attempt_at"`
	// PayURL is for the customer alone.
	PayURL string `json:"pay_url"`
}

// A TransferNotice tells that money came for an invoice or a one-time purchase, or that some of it was refunded.
type TransferNotice struct {
	UserID         string    `json:"user_id"`
	SubscriptionID string    `json:"subscription_id"`
	InvoiceID      string    `json:"invoice_id"`
	PurchaseID     string    `json:"purchase_id"`
	RefundID       string    `json:"refund_id"`
	BillingReason  string    `json:"billing_reason"`
	Amount         int64     `json:"amount"`
	Currency       string    `json:"currency"`
	At             time.Time `json:"at"`
	// Metadata is the subscription's, or that of the purchase's Checkout session.
	Metadata map[string]string `json:"metadata"`
}

// A TrialNotice tells that a trial ends within three days.
type TrialNotice struct {
	UserID         string     `json:"user_id"`
	SubscriptionID string     `json:"subscription_id"`
	Plan           string     `json:"plan"`
	EndsAt         time.Time  `json:"ends_at"`
	CancelAt       *time.Time `json:"cancel_at"`
}

// An AccessNotice tells that access ends within three days, with no renewal to come.
type AccessNotice struct {
	UserID string    `json:"user_id"`
	Plan   string    `json:"plan"`
	EndsAt time.Time `json:"ends_at"`
}

// A UsageNotice tells that the count against the limit Name has reached a percentage of it.
type UsageNotice struct {
	UserID   string     `json:"user_id"`
	Name     string     `json:"name"`
	Percent  int        `json:"percent"`
	Used     int64      `json:"used"`
	Limit    int64      `json:"limit"`
	ResetsAt *time.Time `json:"resets_at"`
}

// A FindingNotice tells that something needs an operator.
type FindingNotice struct {
	UserID         string `json:"user_id"`
	Kind           string `json:"kind"`
	SubscriptionID string `json:"subscription_id"`
	Detail         string `json:"detail"`
}

// ParseNotice reads a notice's body. It does not check the signature: do that first, with a library for Standard Webhooks.
func ParseNotice(body []byte) (Notice, error) {
	var envelope struct {
		Type      string          `json:"type"`
		Timestamp time.Time       `json:"timestamp"`
		Data      json.RawMessage `json:"data"`
	}
	if err := json.Unmarshal(body, &envelope); err != nil {
		return Notice{}, fmt.Errorf("pawl: read a notice: %w", err)
	}
	if envelope.Type == "" || !bytes.HasPrefix(envelope.Data, []byte("{")) {
		return Notice{}, errors.New("pawl: read a notice: it lacks its type or its data")
	}
	n := Notice{Type: envelope.Type, Timestamp: envelope.Timestamp}
	if err := n.decode(envelope.Data); err != nil {
		return Notice{}, fmt.Errorf("pawl: read a notice: %w", err)
	}
	return n, nil
}

func (n *Notice) decode(data []byte) error {
	switch n.Type {
	case "entitlement.changed":
		return json.Unmarshal(data, &n.Change)
	case "payment.failed", "payment.recovered":
		return json.Unmarshal(data, &n.Payment)
	case "payment.succeeded", "payment.refunded":
		return json.Unmarshal(data, &n.Transfer)
	case "trial.ending":
		return json.Unmarshal(data, &n.Trial)
	case "access.ending":
		return json.Unmarshal(data, &n.Access)
	case "usage.threshold":
		return json.Unmarshal(data, &n.Usage)
	case "finding.opened":
		return json.Unmarshal(data, &n.Finding)
	}
	return nil
}
