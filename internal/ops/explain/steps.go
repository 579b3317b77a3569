package explain

import (
	"fmt"
	"strings"
)

// An Action is something that an operator can do about a subject.
type Action string

// The actions.
const (
	ActionLink   Action = "link"
	ActionGrant  Action = "grant"
	ActionFetch  Action = "fetch"
	ActionRetry  Action = "retry"
	ActionCancel Action = "cancel"
)

// A Step is something for an operator to look at or do.
type Step struct {
	Text string `json:"text"`
	// Action, if set, takes the step on Subject. Command says how to do the same in a terminal.
	Action  Action `json:"action,omitzero"`
	Subject string `json:"subject,omitzero"`
	Command string `json:"command,omitzero"`
}

func (in *inquiry) advise(format string, args ...any) {
	in.offer(Step{Text: fmt.Sprintf(format, args...)})
}

func (in *inquiry) offer(step Step) {
	if step.Text != "" {
		in.Steps, in.Advice = append(in.Steps, step), append(in.Advice, strings.TrimSpace(step.Text+" "+step.Command))
	}
}
