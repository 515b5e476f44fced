// Package toolserver offers tools over the Model Context Protocol. It knows
// neither the transport nor who carries a call out, so it serves both usher mcp
// and the vendors' programs that the loop starts.
package toolserver

import (
	"context"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"usher/internal/version"
	"usher/protocols"
)

// Name is what the server calls itself.
const Name = "usher"

// maxResultChars is above any reply's size. Without it, Claude Code 2.1 puts a
// long reply in a file, and shows the model only its start.
const maxResultChars = 200_000

// Result is what a model is shown of a call.
type Result struct {
	Text    string
	Image   *protocols.Image
	IsError bool
}

// Handler carries a call out. Its context ends when the client cancels the call.
// The arguments are JSON, but have not been checked against the tool's schema.
type Handler func(context.Context, *mcp.CallToolRequest) Result

// New returns a server of the tools. Clients show the instructions to their model.
func New(tools []protocols.Tool, instructions string, handle Handler) *mcp.Server {
	about := &mcp.Implementation{Name: Name, Title: "Usher", Version: version.String()}
	server := mcp.NewServer(about, &mcp.ServerOptions{
		Instructions: instructions,
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
	})
	call := func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		if args := string(request.Params.Arguments); args == "" || args == "null" {
			request.Params.Arguments = json.RawMessage("{}")
		}
		return handle(ctx, request).encode(), nil
	}
	for _, tool := range tools {
		server.AddTool(&mcp.Tool{
			Name: tool.Name, Description: tool.Description, InputSchema: tool.Parameters,
			Annotations: &mcp.ToolAnnotations{ReadOnlyHint: tool.Name == "see"},
			Meta:        mcp.Meta{"anthropic/maxResultSizeChars": maxResultChars},
		}, call)
	}
	return server
}

// encode gives no structuredContent: with it, Claude Code 2.1 drops the text, and
// Codex 0.177 both the text and the image.
func (r Result) encode() *mcp.CallToolResult {
	content := []mcp.Content{&mcp.TextContent{Text: r.Text}}
	if r.Image != nil {
		content = append(content, &mcp.ImageContent{MIMEType: r.Image.MIME, Data: r.Image.Data})
	}
	return &mcp.CallToolResult{Content: content, IsError: r.IsError}
}
