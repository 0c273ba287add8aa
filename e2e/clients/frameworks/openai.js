import OpenAI from "openai";
import { z } from "zod";
import { compareFinal, prompts, recordingRuns, sendHeaders, weather } from "./common.js";

export { describe } from "./common.js";

const { name, description, schema } = weather;
const declaration = { name, description, parameters: z.toJSONSchema(schema) };

function open(q) {
  sendHeaders(q.headers);
  return new OpenAI({ baseURL: `${q.url}/v1`, apiKey: q.key });
}

// A loop over the stream helper, which sends each response's items back as they came.
const responsesTurn = (settings) => async (q, answer) => {
  const client = open(q);
  const run = recordingRuns(q, answer);
  const input = [];
  let finalText = "";
  for (const content of prompts(q)) {
    let added = [{ role: "user", content }];
    while (added.length > 0) {
      input.push(...added);
      const stream = client.responses.stream({ model: q.model, input, tools: [{ type: "function", ...declaration }], ...settings });
      const { output, output_text } = await stream.on("response.output_text.delta", ({ delta }) => q.addText(delta)).finalResponse();
      input.push(...output);
      finalText += output_text;
      added = [];
      for (const call of output.filter((item) => item.type === "function_call")) {
        added.push({ type: "function_call_output", call_id: call.call_id, output: await run(JSON.parse(call.arguments)) });
      }
    }
  }
  compareFinal(answer, finalText);
};

export const responses = responsesTurn({});
export const unstored = responsesTurn({ store: false, include: ["reasoning.encrypted_content"] });

// The same in chat. runTools would not do, since it leaves reasoning_details out of the history.
export async function chat(q, answer) {
  const client = open(q);
  const run = recordingRuns(q, answer);
  const messages = [];
  let finalText = "";
  for (const content of prompts(q)) {
    let added = [{ role: "user", content }];
    while (added.length > 0) {
      messages.push(...added);
      const stream = client.chat.completions.stream({ model: q.model, messages, tools: [{ type: "function", function: declaration }] });
      const [{ message }] = (await stream.on("content", q.addText).finalChatCompletion()).choices;
      messages.push(message);
      finalText += message.content ?? "";
      added = [];
      for (const call of message.tool_calls ?? []) {
        added.push({ role: "tool", tool_call_id: call.id, content: await run(JSON.parse(call.function.arguments)) });
      }
    }
  }
  compareFinal(answer, finalText);
}
