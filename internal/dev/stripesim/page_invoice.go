package stripesim

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
)

func (s *Server) showInvoice(w http.ResponseWriter, r *http.Request) { s.showInvoiceWith(w, r, nil) }

func (s *Server) showInvoiceWith(w http.ResponseWriter, r *http.Request, refusal error) {
	invoice := s.account.Invoice(r.PathValue("id"))
	if invoice.ID == "" {
		s.show(w, hostedPage{}, noSuch("invoice", r.PathValue("id")))
		return
	}
	bill := section{Heading: fmt.Sprintf("%s, %s", Dollars(invoice.AmountDue), invoice.Status)}
	for _, line := range invoice.Lines {
		bill.Lines = append(bill.Lines, fmt.Sprintf("%d × %s, %s to %s: %s",
			line.Item.Quantity, line.Item.Price.label(), line.Start.Format(dateLayout), line.End.Format(dateLayout), Dollars(line.Net()+line.Tax)))
	}
	if invoice.Status == InvoiceOpen {
		bill.Buttons = cardButtons
		bill.Shown = strconv.FormatInt(invoice.AmountDue, 10)
	}
	s.show(w, hostedPage{Title: "Invoice", Sections: []section{bill}}, refusal)
}

// submitInvoice pays one invoice, and leaves the customer's saved card as it is.
func (s *Server) submitInvoice(w http.ResponseWriter, r *http.Request) {
	if r.PostFormValue("card") == "declined" {
		s.showInvoiceWith(w, r, errDeclined())
		return
	}
	a := s.account
	_, err := step(a, &a.invoices, r.PathValue("id"), func(invoice *Invoice) error {
		// After a double click, the first one has paid it.
		if !invoice.payable() {
			return nil
		}
		if err := cmp.Or(checkShown(r, invoice.AmountDue), a.checkNotCheckouts(invoice)); err != nil {
			return err
		}
		a.pay(invoice)
		return nil
	})
	if err != nil {
		s.showInvoiceWith(w, r, err)
		return
	}
	s.redirect(w, r, "")
}
