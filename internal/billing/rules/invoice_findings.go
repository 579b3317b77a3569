package rules

import "fmt"

// findings returns what an operator must know of the money going back on a subscription or a purchase.
func (r Returns) findings(about string) (findings []Finding) {
	if refund := r.failedRefund(); refund != "" {
		findings = append(findings, Finding{Kind: RefundFailed, Detail: fmt.Sprintf(
			"The refund %s, for %s, failed at the bank, so the customer does not have the money. Refund it again in Stripe.", refund, about)})
	}
	if charge := r.OpenDispute(); charge != "" {
		findings = append(findings, Finding{Kind: DisputeOpen, Detail: fmt.Sprintf(
			"The payment %s, for %s, is disputed. Access stays until the dispute is lost. Answer it in Stripe, or accept it.", charge, about)})
	}
	return findings
}

// invoiceFindings returns the findings that a subscription's invoices open, whatever access they give.
func invoiceFindings(s State, invoices []*Invoice) []Finding {
	var returns Returns
	var notFinalized string
	for _, invoice := range invoices {
		returns.merge(invoice.Returns)
		if invoice.NotFinalized {
			notFinalized = max(notFinalized, invoice.ID)
		}
	}
	findings := returns.findings(s.ID)
	if notFinalized != "" && !Final(s.Status) {
		findings = append(findings, Finding{Kind: InvoiceNotFinalized, Detail: fmt.Sprintf(
			"Stripe could not finalize the invoice %s, so %s gives access and nothing is collected. "+
				"The invoice in Stripe shows why, often a missing address. Mend that, and finalize it.", notFinalized, s.ID)})
	}
	for i := range findings {
		findings[i].User = s.User
		findings[i].Subscription = s.ID
	}
	return findings
}
