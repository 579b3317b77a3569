package stripesim

import (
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
	if err := checkShown(r, s.account.Invoice(r.PathValue("id")).AmountDue); err != nil {
		s.showInvoiceWith(w, r, err)
		return
	}
	_, _ = s.account.PayInvoice(r.PathValue("id")) // The page shows where it stands, after a double click too.
	s.redirect(w, r, "")
}
