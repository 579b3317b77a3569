package explain

import (
	"fmt"
	"time"

	"github.com/pawl/pawl/internal/billing/rules"
)

// why has a sentence for each of the subscription's grants, and for what ends them.
func (d derivation) why() (why []string) {
	if d.Kind == rules.KindOtherProduct {
		return []string{"The plans file lists none of its prices and has `other_prices: ignore`, so it belongs to another product."}
	}
	if s := d.Snapshot; s != nil {
		why = append(why, fmt.Sprintf("The snapshot that counts (%s, %s) says %s.", s.Event, s.At, s.Status))
	} else {
		why = append(why, "Stripe has sent no snapshot of the subscription yet, so its status is not known.")
	}
	if d.Ambiguous {
		why = append(why, "Another snapshot of the same second differs, and nothing shows which came last. With an API key, Pawl asks Stripe.")
	}
	for _, item := range d.Items {
		for _, sentence := range d.whyItem(item) {
			if len(d.Items) > 1 {
				sentence = item.Holds.Plan + ": " + sentence
			}
			why = append(why, sentence)
		}
	}
	return append(why, d.whyProtection()...)
}

func (d derivation) whyItem(item rules.Verdict) (why []string) {
	say := func(format string, args ...any) { why = append(why, fmt.Sprintf(format, args...)) }
	if item.UnpaidSince != 0 && item.Reversal.At == 0 {
		say("Stripe shows %d × %s, which is more than was paid for since %s.", item.Holds.Quantity, item.Holds.Plan, item.UnpaidSince)
	}
	for _, ruling := range item.Rulings {
		from := ""
		if ruling.From != 0 {
			from = fmt.Sprint(" from ", ruling.From)
		}
		say("%d × %s%s until %s: %s.", ruling.Quantity, ruling.Plan, from, ruling.Until, d.causeOf(ruling))
	}
	switch item.Last.Ending {
	case rules.EndingPeriod, rules.EndingTrial, rules.EndingProtection:
	case rules.EndingScheduled:
		say("It is set to cancel then, so there is no leeway.")
	case rules.EndingDue:
		say("Its invoice was sent to the customer. Paying it gives the rest of the period.")
	default:
		say("It gives no more, because %s.", endingOf(item))
	}
	return why
}

// causeOf puts the cause of a ruling into words.
func (d derivation) causeOf(ruling rules.Ruling) string {
	leeway := length(d.policy.Leeway)
	switch ruling.Cause {
	case rules.CauseActive:
		return fmt.Sprintf("it is in good standing, and its period has %s of leeway", leeway)
	case rules.CauseTrial:
		return fmt.Sprintf("it is on trial, with %s of leeway", leeway)
	case rules.CausePaid:
		return fmt.Sprintf("time that was paid for is kept, with %s of leeway", leeway)
	case rules.CauseNewPayment:
		return "a payment that no snapshot shows yet pays for it"
	case rules.CauseCheckout:
		return "its Checkout was paid, and nothing else is known yet"
	case rules.CauseGrace:
		grace := fmt.Sprintf("grace, to Stripe's next attempt plus %s or, with none planned, the failure plus %s", leeway, length(d.policy.Grace))
		if d.policy.MaxGrace != 0 {
			grace += ", and for " + length(d.policy.MaxGrace) + " at most"
		}
		return grace
	case rules.CauseProtection:
		return "its protection raises it to the floor"
	}
	return "it ended then"
}

func (d derivation) whyProtection() []string {
	protection := d.stored.Facts.Protection
	if protection == nil {
		return nil
	}
	if d.Floor == 0 {
		return []string{"It is marked protected, but the protection has no start yet, so there is no floor."}
	}
	why := fmt.Sprintf("It is protected for %d days from %s, so its floor is %s.", protection.Days, protection.Start, d.Floor)
	switch {
	case d.Until < d.Floor:
		why += " Money going back is the one thing that overrides a protection."
	case d.Reason != rules.ReasonProtected:
		why += " That is not later, and changes nothing."
	}
	return []string{why}
}

// whyHeld tells a customer why a subscription gives them a grant, and what they need to do to keep it.
func whyHeld(ruling rules.Ruling) (why, customer string) {
	switch ruling.Cause {
	case rules.CauseProtection:
		return "Their subscription is protected until then, whatever Stripe says of it.", nothing
	case rules.CauseGrace:
		return "A payment failed or is late, and they are in a grace period.", toKeep(ruling.Ending)
	case rules.CausePaid:
		if ruling.Ending != rules.EndingPeriod && ruling.Ending != rules.EndingScheduled {
			return fmt.Sprintf("They keep the time that they paid for. The subscription gives no more, because %s.", endings[ruling.Ending].cause),
				toKeep(ruling.Ending)
		}
	}
	switch ruling.Ending {
	case rules.EndingScheduled:
		return "Their subscription is set to cancel, and will not renew.", toKeep(ruling.Ending)
	case rules.EndingTrial:
		return "They are on a free trial.", "They need a payment method on file when the trial ends."
	case rules.EndingDue:
		return "Their invoice was sent to them, and is not due yet.", endings[ruling.Ending].customer
	}
	return "Their subscription is in good standing, and renews by itself.", nothing
}

// toKeep says what a customer needs to do so that access does not end.
func toKeep(ending rules.Ending) string {
	switch ending {
	case rules.EndingUnpaid:
		return "To keep access, they need to update their payment method and pay the open invoice."
	case rules.EndingScheduled:
		return "To go on after that, they need to resume the subscription before it ends."
	case rules.EndingCanceledForDebt, rules.EndingCanceledForDispute:
		return "To go on after that, they need to buy again."
	}
	return endings[ending].customer
}

// length writes 168h0m0s as 7 days, and 24h0m0s as 24h.
func length(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d > day && d%day == 0:
		return fmt.Sprintf("%d days", d/day)
	case d%time.Hour == 0:
		return fmt.Sprintf("%dh", d/time.Hour)
	}
	return d.String()
}
