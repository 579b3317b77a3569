package main

type operationCommands struct {
	Status      statusCommand      `cmd:"" help:"Show the backlog, the dead letters and the findings."`
	Explain     explainCommand     `cmd:"" help:"Say why a user, customer, subscription or event stands as it does."`
	DeadLetters deadLettersCommand `cmd:"" help:"List, show, retry or discard the events that could not be applied."`
	Erase       eraseCommand       `cmd:"" help:"Remove a user's payloads and task history."`
}
