package taskclient_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/pawl/pawl/schema"
	"github.com/pawl/pawl/taskclient"
)

func ExampleClient_Apply() {
	client, err := taskclient.NewHTTP("http://127.0.0.1:8081", os.Getenv("PAWL_API_TOKEN"), nil)
	if err != nil {
		log.Fatal(err)
	}
	result, err := client.Apply(context.Background(), schema.TaskEvent{
		Type: schema.TaskSwitch, UserID: "u1", Day: "2026-10-01", Task: "Planning",
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Action)
}
