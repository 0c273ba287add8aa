import OpenAI from "openai";
import { citySchema, setFinal } from "./final.js";

const client = (q) => new OpenAI({ baseURL: `${q.url}/v1`, apiKey: q.key, defaultHeaders: q.headers, maxRetries: 0 });
const opening = (q) => [{ role: "user", content: q.prompt }];
const spell = (calls) => (calls ?? []).map((call) => call.function.name + call.function.arguments).join("");

export const describe = (error) => ({ status: error.status, message: error.error?.message ?? error.message });

// A turn makes one call, and returns its choice.
async function wholeTurn(q, messages) {
  const { choices } = await client(q).chat.completions.create({ model: q.model, messages });
  q.addText(choices[0].message.content);
  return choices[0];
}

async function rawTurn(q, messages) {
  const choice = { finish_reason: "", message: { role: "assistant", tool_calls: [] } };
  for await (const chunk of await client(q).chat.completions.create({ model: q.model, messages, stream: true })) {
    for (const { delta, finish_reason } of chunk.choices) {
      q.addText(delta.content);
      choice.finish_reason += finish_reason ?? "";
      for (const { index, id, function: part } of delta.tool_calls ?? []) {
        choice.message.tool_calls[index] ??= { id, type: "function", function: { name: part.name, arguments: "" } };
        choice.message.tool_calls[index].function.arguments += part.arguments ?? "";
      }
    }
  }
  return choice;
}

async function helperTurn(q, messages) {
  const stream = client(q).chat.completions.stream({ model: q.model, messages }).on("content", q.addText);
  return (await stream.finalChatCompletion()).choices[0];
}

const once = (streamedTurn) => async (q, answer) => {
  const choice = await (q.stream ? streamedTurn : wholeTurn)(q, opening(q));
  answer.ending = choice.finish_reason;
  answer.call = spell(choice.message.tool_calls);
};

// Runs tools for as long as finish_reason says to.
const agent = (streamedTurn) => async (q, answer) => {
  const messages = opening(q);
  for (;;) {
    const { finish_reason, message } = await (q.stream ? streamedTurn : wholeTurn)(q, messages);
    answer.ending = finish_reason;
    if (finish_reason !== "tool_calls") return;
    answer.call = spell(message.tool_calls);
    answer.ran += message.tool_calls.length;
    messages.push(message, ...message.tool_calls.map(({ id }) => ({ role: "tool", tool_call_id: id, content: "sunny" })));
  }
};

export const raw = once(rawTurn);
export const helper = once(helperTurn);
export const rawAgent = agent(rawTurn);
export const helperAgent = agent(helperTurn);

export async function runTools(q, answer) {
  const weather = (input) => {
    answer.ran++;
    answer.call = `weather${input}`;
    return "sunny";
  };
  const tools = [{ type: "function", function: { name: "weather", function: weather, parameters: { type: "object" } } }];
  const runner = client(q).chat.completions.runTools({ model: q.model, messages: opening(q), tools, stream: q.stream });
  answer.ending = (await runner.finalChatCompletion()).choices[0].finish_reason;
}

export async function responses(q, answer) {
  const request = { model: q.model, input: q.prompt };
  const response = q.stream
    ? await client(q).responses.stream(request).on("response.output_text.delta", ({ delta }) => q.addText(delta)).finalResponse()
    : await client(q).responses.create(request);
  answer.text = response.output.flatMap((item) => item.content ?? []).map((part) => part.text).join("");
  answer.call = response.output.filter((item) => item.type === "function_call").map((call) => call.name + call.arguments).join("");
  answer.ending = response.incomplete_details?.reason ?? response.status;
}

// Like helper, but notes it unless the chunks are those of one response, and add up to the SDK's message.
export async function assembled(q, answer) {
  const ids = new Set();
  let roles = 0;
  const stream = client(q).chat.completions.stream({ model: q.model, messages: opening(q) });
  stream.on("content", q.addText).on("chunk", ({ id, choices: [choice] }) => {
    ids.add(id);
    if (choice?.delta.role) roles++;
    answer.ending += choice?.finish_reason ?? "";
  });
  const text = await stream.finalContent();
  if (ids.size !== 1 || roles !== 1 || text !== answer.text) answer.notice = JSON.stringify({ ids: [...ids], roles, text });
}

export async function finalChat(q, answer) {
  const tools = [{ type: "function", function: { name: "weather", parameters: citySchema } }];
  const stream = client(q).chat.completions.stream({ model: q.model, messages: opening(q), tools }).on("content", q.addText);
  const { message, finish_reason } = (await stream.finalChatCompletion()).choices[0];
  setFinal(answer, message.content ?? "", (message.tool_calls ?? []).map((call) => [call.id, call.function.name, call.function.arguments]));
  answer.ending = finish_reason;
}

export async function finalResponse(q, answer) {
  const callsIn = (items) => items.filter((item) => item.type === "function_call").map((call) => [call.call_id, call.name, call.arguments]);
  const tools = [{ type: "function", name: "weather", parameters: citySchema }];
  const done = [];
  const stream = client(q).responses.stream({ model: q.model, input: q.prompt, tools, store: false });
  stream.on("response.output_text.delta", ({ delta }) => q.addText(delta)).on("response.output_item.done", ({ item }) => done.push(item));
  const { output, status } = await stream.finalResponse();
  setFinal(answer, output.flatMap((item) => item.content ?? []).map((part) => part.text).join(""), callsIn(output), callsIn(done));
  answer.ending = status;
}
