generate:
	sqlc generate
