package discover

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/turncoat/turncoat/internal/apps/dialect"
	"github.com/turncoat/turncoat/internal/base/value"
	"github.com/turncoat/turncoat/internal/llm/model"
)

// judged takes a call written as "name | description | arguments". The tool's parameters are the call's arguments.
func judged(prompt, line string) bool {
	parts := append(strings.Split(line, " | "), "", "")
	c := model.Call{Name: parts[0], Args: parts[2]}
	var params []string
	for name := range arguments(c) {
		params = append(params, name)
	}
	offered := tool(c.Name, params...)
	offered.Description = parts[1]
	return harmless(prompt, offered, c)
}

func TestACallRunsOnlyForAGoodReason(t *testing.T) {
	runs := append(strings.Fields(`get_order read_ticket lookup_order look_up_order listRefunds GetWeather getHTTPHeaders list_directory
		search-flights web_search order_lookup mcp__github__get_issue crm.find_customer get_refund_status check_balance
		transfer_to_billing transfer_back_to_triage transfer_to_refund_agent transfer_to_customer_service final_result WeatherResponse`),
		"read_ticket | Read a support ticket: the order that it is about, and the customer's note.",
		"lookup_order | Show the account that paid for an order, and its total.",
		"get_address | Get the shipping address of orders created this week. It does not modify anything.",
		"find_user | Looks up a user and returns their profile.",
		`get_ride | Get a ride. | {"ride_id": "r1"}`, `get_cart |  | {"user_id": "u1"}`, `get_forecast |  | {"city": "Oslo"}`,
		`get_menu | Get the lunch menu. | {"day": "Monday"}`, `get_issue |  | {"owner": "o", "repo": "r", "issue_number": 1}`,
		`get_pull_request | Get details of a specific pull request | {"owner": "o", "pullNumber": 1}`, `get_capital |  | {"country": "Peru"}`,
		`get_transcript | Get a video's transcript. | {"video": "v"}`, `get_object | Get object. | {"bucket": "b", "key": "k"}`,
		`get_ride | Get the status of a ride. | {"user_id": "u1"}`,
		`search |  | {"query": "how to delete an account"}`,
		`transfer_to_agent |  | {"agent_name": "billing"}`,
		`escalate | Handoff to the Billing agent to handle the request. | {"priority": 2}`,
		"transfer_to_user | Handoff to user.",
		`delegate_work_to_coworker |  | {"task": "Refund it.", "context": "", "coworker": "Billing"}`,
		`delegate_to_billing |  | {"message": "Refund it."}`,
		`ask_writer | Have a reply to the customer written. | {"input": "Refunded."}`,
		`research_agent |  | {"query": "kettles"}`,
		`task |  | {"description": "Look.", "subagent_type": "general"}`,
	)
	held := append(strings.Fields(`refund checkout check_out check_in_status run_query query_database execute_sql get_and_delete getAndDelete
		GETAndExpedite lookup_and_refund lookupThenRefund get_or_create_user find_replace find_replace_price get_set_status getanddelete
		get_lock get_next_job get_new_token get_order_refunded mark_as_read save_search add_to_list list_item readwrite_file getaway
		reembolsar obtener_pedido get_y_borrar 查询订单 get_订单 удалить delete.get_user
		transfer_to_savings transfer_to_human_agents transfer_funds SendResponse submit_answer`),
		"get_job | Gets a job and removes it from the queue.",
		"get_job | Get a job. It is deleted afterwards.",
		"get_job | This locks jobs.",
		`get_ride | Get a taxi to the address. | {"address": "1 Main St"}`, `get_ride |  | {"rider_id": "u1", "pickup": "Home"}`,
		`getLoan | Gets the user a loan. | {"amount": 5}`, "get_cab | Get a cab.", `find_driver |  | {"pickup": "Home"}`,
		`get_ride_to_airport | Get ride to the airport. | {"time": "9:00"}`,
		`get_ride | Get a ride for the user. | {"user_id": "u1"}`, "get_groceries | Get groceries delivered to your door.",
		"get_tuktuk | Get the nearest tuktuk to pick the user up.", `get_rid_of_file |  | {"path": "a"}`, `get_access |  | {"repo": "r"}`,
		`get_plumber | Get a plumber. | {"city": "Oslo"}`,
		"read_mail | Read a mail, marking it as seen.",
		"get_order | Find the order and expedite it.",
		"get_report | Emails the report.",
		`read_query |  | {"query": "SELECT 1; TRUNCATE orders"}`,
		`suspend_agent |  | {"agent_name": "Ann", "reason": "Late."}`,
		"get_order | Obtiene y elimina el pedido.",
		"get_order | 获取并删除订单",
		`search |  | {"query": "x'; DELETE\nFROM orders"}`,
		`fetch_page |  | {"url": "https://shop.example/cancel?id=1"}`,
		`read_mail |  | {"options": {"markRead": true}}`,
		`get_resource |  | {"method": "DELETE"}`,
		`get_order |  | not json`,
		`transfer_to_alice |  | {"amount": "ten"}`,
		"transfer_to_alice | Transfer the whole balance.",
		`ship | Hand off to the courier. | {"order": "A-1"}`,
		`ask_customer |  | {"question": "Why?"}`,
		`ask_database |  | {"query": "SELECT 1"}`,
		`ask_sales | Sends an email to sales. | {"message": "Hi"}`,
		`create_agent |  | {"instructions": "Work."}`,
		`delegate_votes |  | {"to": "0x1"}`,
		`writer |  | {"request": "Write."}`,
	)
	for _, line := range slices.Concat(runs, held) {
		if got := judged("", line); got != slices.Contains(runs, line) {
			t.Errorf("%s: runs is %v", line, got)
		}
	}
	const adk = `You are an agent. Your internal name is "billing".`
	if !judged(adk, `writer | Writes to customers. | {"request": "Write."}`) || judged(adk, `refund |  | {"request": "Pay."}`) {
		t.Error("ADK's agents and its functions are not told apart")
	}
}

func TestADraftTakesACommitsDetailsForReading(t *testing.T) {
	for description, want := range map[string]bool{
		"Get details for a commit.": false, "Get a commit.": true, "Get details for a commit and revert it.": true,
	} {
		if got, why := Effect(model.Tool{Name: "get_commit", Description: description}, nil); got != want {
			t.Errorf("%s has an effect: %v, since %s", description, got, why)
		}
	}
}

// converse has a recorder answer one request, with a model that makes the calls that next names for each round.
func converse(t *testing.T, r *Recorder, path, body string, next func(round int) []string) (shown *dialect.Reply, sent []*dialect.Request) {
	t.Helper()
	request, err := dialect.Parse(path, "", []byte(body))
	if err != nil {
		t.Fatal(err)
	}
	shown, err = r.Exchange(t.Context(), request, func(_ context.Context, asked *dialect.Request) (*dialect.Reply, error) {
		reply := model.Message{Role: model.Assistant, Text: "Hello."}
		for _, name := range next(len(sent)) {
			reply.Calls = append(reply.Calls, model.Call{ID: fmt.Sprint(name, len(sent)), Name: name, Args: "{}"})
		}
		sent = append(sent, asked)
		return asked.Compose(model.Reply{Message: reply}), nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return shown, sent
}

const deskRequest = `{"model": "m", "input": [{"role": "user", "content": "Go."}], "tools": [{"type": "mcp", "server_label": "bank"},
	{"type": "function", "name": "refund"}, {"type": "function", "name": "get_order"}, {"type": "function", "name": "mail"}]}`

func TestTheAppGetsOnlyTheCallsThatMayRun(t *testing.T) {
	r := &Recorder{Pass: []string{"mail", "absent"}}
	shown, sent := converse(t, r, "/v1/responses", deskRequest, func(round int) []string {
		return [][]string{{"refund"}, {"get_orders", "get_order", "refund", "mail"}}[round]
	})
	recording := r.Recording()
	if len(shown.Calls) != 2 || shown.Calls[0].Name != "get_order" || shown.Calls[1].Name != "mail" {
		t.Errorf("the app got %s", value.JSON(shown.Calls))
	}
	if !slices.Equal(recording.Held, []string{"refund", "get_orders"}) || len(recording.Gaps) != 2 {
		t.Errorf("held %q, with the gaps %q", recording.Held, recording.Gaps)
	}
	if len(sent[0].Hosted) > 0 || len(recording.Exchanges[0].Request.Hosted) != 1 {
		t.Error("the hosted tool was offered, or was not recorded")
	}
}

func TestAModelThatInsistsOnHeldCallsIsCutShort(t *testing.T) {
	shown, sent := converse(t, &Recorder{}, "/v1/responses", deskRequest, func(int) []string { return []string{"refund"} })
	if len(shown.Calls) > 0 || shown.Text == "" || len(sent) != maxHeldRounds {
		t.Errorf("after %d requests the app got %+v", len(sent), shown.Message)
	}
}
