package main

import (
	"fmt"
	"time"

	"github.com/pawl/pawl/internal/dev/demo"
)

func printDemo(report demo.Report) error {
	fmt.Printf("\nA simulated Stripe sent %d signed events, shuffled and repeated, in %d deliveries. Pawl's API now says:\n\n", report.Events, report.Deliveries)
	rows := [][]string{{"USER", "STORY", "PLAN", "ACCESS UNTIL", "REASON", "CHECK"}}
	for _, ending := range report.Endings {
		got, check := ending.Got, "right"
		if !ending.Right() {
			check = fmt.Sprintf("WRONG: got %v, want %v", got, ending.Want)
		}
		rows = append(rows, []string{ending.User, ending.Story, got.Plan, got.Until.Format(time.DateOnly), string(got.Reason), check})
	}
	if err := printTable(rows...); err != nil {
		return err
	}
	_, err := fmt.Printf(`
Sample billing, checkout and task traffic goes on, for the console and the metrics. Try to pay twice yourself:

  Checkout  %s
  Shop      %s

`, report.CheckoutURL, report.ShopURL)
	return err
}
