import { ChatAnthropic } from "@langchain/anthropic";
import { BaseLanguageModel } from "@langchain/core/language_models/base";
import { tool } from "@langchain/core/tools";
import { MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { ToolNode, toolsCondition } from "@langchain/langgraph/prebuilt";
import { ChatOpenAI } from "@langchain/openai";
import { compareFinal, recordingRuns, sendHeaders, weather } from "./common.js";

export { describe } from "./common.js";

// Tracing is on only if one of these variables says so.
for (const name of Object.keys(process.env)) {
  if (/^LANG(CHAIN|SMITH)_/.test(name)) delete process.env[name];
}
// The real counter downloads its vocabulary.
BaseLanguageModel.prototype.getNumTokens = async () => 0;

const turn = (open) => async (q, answer) => {
  sendHeaders(q.headers);
  const tools = [tool(recordingRuns(q, answer), weather)];
  const model = open(q).bindTools(tools);
  const graph = new StateGraph(MessagesAnnotation)
    .addNode("model", async ({ messages }) => ({ messages: [await model.invoke(messages)] }))
    .addNode("tools", new ToolNode(tools))
    .addEdge(START, "model")
    .addConditionalEdges("model", toolsCondition)
    .addEdge("tools", "model")
    .compile();
  const input = { messages: [{ role: "user", content: q.prompt }] };
  let last;
  for await (const [mode, update] of await graph.stream(input, { streamMode: ["messages", "values"] })) {
    if (mode === "values") last = update.messages.at(-1);
    else if (update[0].type === "ai") q.addText(update[0].text);
  }
  compareFinal(answer, last.text);
};

export const openai = turn((q) => new ChatOpenAI({ model: q.model, apiKey: q.key, configuration: { baseURL: `${q.url}/v1` } }));
export const anthropic = turn((q) => new ChatAnthropic({ model: q.model, apiKey: q.key, anthropicApiUrl: q.url }));
