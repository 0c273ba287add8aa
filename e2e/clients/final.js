export const citySchema = { type: "object", properties: { city: { type: "string" } }, required: ["city"] };

// Takes a stream helper's final message, and notes it if the events told another story.
// A call is its id, name and arguments.
export function setFinal(answer, text, calls, announced = calls) {
  const events = JSON.stringify([answer.text, announced]);
  if (events !== JSON.stringify([text, calls])) answer.notice = `the events had ${events}`;
  answer.text = text;
  answer.call = calls.map(([, name, input]) => name + input).join("");
  answer.ids = new Set(calls.map(([id]) => id).filter(Boolean)).size;
}
