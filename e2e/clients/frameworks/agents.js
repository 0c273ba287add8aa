import { Agent, extractAllTextOutput, OpenAIProvider, Runner, setTracingDisabled, tool } from "@openai/agents";
import { compareFinal, prompts, recordingRuns, sendHeaders, weather } from "./common.js";

export { describe } from "./common.js";

setTracingDisabled(true);

const turn = (useResponses, modelSettings) => async (q, answer) => {
  sendHeaders(q.headers);
  const { name, description, schema } = weather;
  const agent = new Agent({
    name: "forecaster",
    model: q.model,
    modelSettings,
    tools: [tool({ name, description, parameters: schema, execute: recordingRuns(q, answer) })],
  });
  const modelProvider = new OpenAIProvider({ baseURL: `${q.url}/v1`, apiKey: q.key, useResponses });
  const runner = new Runner({ modelProvider, tracingDisabled: true });
  let history = [];
  let finalText = "";
  for (const content of prompts(q)) {
    const result = await runner.run(agent, [...history, { role: "user", content }], { stream: true });
    for await (const piece of result.toTextStream()) q.addText(piece);
    await result.completed;
    history = result.history;
    finalText += extractAllTextOutput(result.newItems);
  }
  compareFinal(answer, finalText);
};

export const responses = turn(true);
export const unstored = turn(true, { store: false, providerData: { include: ["reasoning.encrypted_content"] } });
export const chat = turn(false);

// A lead agent whose tools are two sub-agents. Nothing is streamed.
export async function team(q, answer) {
  sendHeaders(q.headers);
  const modelProvider = new OpenAIProvider({ baseURL: `${q.url}/v1`, apiKey: q.key, useResponses: false });
  const model = await modelProvider.getModel(q.model);
  const tools = ["north", "south"].map((name) => new Agent({ name, model }).asTool({ toolName: name, toolDescription: `Covers the ${name}.` }));
  const result = await new Runner({ modelProvider, tracingDisabled: true }).run(new Agent({ name: "lead", model, tools }), q.prompt);
  q.addText(result.finalOutput);
}
