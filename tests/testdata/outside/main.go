// This program is built in a module of its own, as a user's would be.
package main

import (
	"context"
	"fmt"
	"log"

	"usher/client"
	"usher/protocols"
)

func main() {
	ctx := context.Background()
	c, err := client.Connect(ctx)
	if err != nil {
		log.Fatal(err)
	}
	if _, err := c.NewSeat(ctx, protocols.SeatRequest{Name: "a"}); err != nil {
		log.Fatal(err)
	}
	reply, err := c.Seat("a").Act(ctx, protocols.ActRequest{Steps: []protocols.Step{{Do: "open", Argv: []string{"mousepad"}}}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(reply.Text)
}
