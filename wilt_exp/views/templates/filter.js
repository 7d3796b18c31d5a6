// The filter syntax of docs/tracking.md. base/filters.py is its twin, and a test holds them together.
//
// parseFilter(text, columns) gives { matches(row), error }, for a row in the order of `columns`. `error` is null, or says
// which term was not understood. Such a term is looked for as a word, since a cell may hold text like `model=tree`.
const parseFilter = (() => {
  const SIGN = /^\s*(<=|>=|!=|==|=|<|>)\s*/;
  const KEY = /^[^\s<>=!"']+/;
  const ITEM = /^(?:"[^"]*"|'[^']*'|\[(?:[^[\]]|\[[^[\]]*\])*\]|\{[^{}]*\}|[^\s,]+)/;
  const WORD = /^(?:"[^"]*"|'[^']*'|\S+)/;
  const COMMA = /^\s*,\s*/;
  const NUMBER = /^([-+]?(?:\d+\.?\d*|\.\d+))(e[-+]?\d+)?(%?)$/;
  const THOUSANDS = /^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$/;
  const DATE = /^\d{4}-\d\d(-\d\d)?$/;
  const [FEWEST_ROUNDED_DIGITS, MOST_PRINTED_DIGITS] = [3, 5];

  class Unclear extends Error {}

  const textOf = (cell) => (cell === null ? "" : typeof cell === "object" ? JSON.stringify(cell) : String(cell)).toLowerCase();
  const unquoted = (text) => (/^(".*"|'.*')$/.test(text) ? text.slice(1, -1) : text);
  const partsOf = (text) => text.split(/[\s,:[\]{}"']+/).filter(Boolean);
  const withItems = (test) => (cell) => test(cell) || (Array.isArray(cell) && cell.some(test));

  // With the margin within which a value is printed like it. 0.1 and 100 are exact; 0.912 and 0.100 may be rounded.
  function typedNumber(text) {
    const [, mantissa, exponent = "", percent] = (THOUSANDS.test(text) ? text.replaceAll(",", "") : text).match(NUMBER) ?? [];
    if (mantissa === undefined) return null;
    const value = Number(mantissa + exponent) / (percent ? 100 : 1);
    const digits = Math.min(mantissa.replace(/\D/g, "").replace(/^0+/, "").length, MOST_PRINTED_DIGITS);
    if (!Number.isFinite(value) || !value) return { value, margin: 0 };
    if (!mantissa.includes(".") || digits < FEWEST_ROUNDED_DIGITS) return { value, margin: 0 };
    return { value, margin: 0.5000001 * 10 ** (Math.floor(Math.log10(Math.abs(value))) + 1 - digits) };
  }

  const numberOf = (cell) => (typeof cell === "number" ? cell : typeof cell === "string" ? (typedNumber(cell)?.value ?? NaN) : NaN);

  function equalTo(item) {
    const wanted = unquoted(item);
    if (item === "null" || !wanted) return (cell) => ["", "[]"].includes(textOf(cell)) || textOf(cell) === wanted;
    if (wanted !== item) return (cell) => textOf(cell) === wanted;
    const number = typedNumber(item);
    if (number) return (cell) => Math.abs(numberOf(cell) - number.value) <= number.margin;
    if (DATE.test(item)) return (cell) => textOf(cell).startsWith(item);
    if (/^[[{]/.test(item)) {
      const tests = partsOf(item).map(equalTo);
      return (cell) => {
        const parts = partsOf(textOf(cell));
        return textOf(cell)[0] === item[0] && parts.length === tests.length && parts.every((part, n) => tests[n](part));
      };
    }
    const pattern = new RegExp(`^${item.replace(/[\\^$.+?()[\]{}|]/g, "\\$&").replace(/\*+/g, ".*")}$`, "s");
    return (cell) => cell !== null && pattern.test(textOf(cell));
  }

  function beyond(sign, wanted) {
    const [number, isDate, isEqual] = [typedNumber(wanted), DATE.test(wanted), equalTo(wanted)];
    if (!number && !isDate) throw new Unclear(`${sign} needs one number or date, such as 0.9 or 2025-06-30`);
    return (cell) => {
      const day = textOf(cell).slice(0, wanted.length);
      if (isDate && !DATE.test(day)) return false;
      const [own, limit] = isDate ? [day, wanted] : [numberOf(cell), number.value];
      return (sign[0] === "<" ? own < limit : own > limit) || (sign.endsWith("=") && isEqual(cell));
    };
  }

  function cellTest(sign, items) {
    const whole = items.join(",");
    if (!items.length) throw new Unclear(`a value must follow ${sign}`);
    if (items.some((item) => /^["'[]/.test(item) && !/^(".*"|'.*'|\[.*\])$/.test(item)))
      throw new Unclear("a quote or bracket is not closed");
    if (/^[<>=]/.test(whole) && typedNumber(whole.slice(1))) throw new Unclear("the signs are =, !=, <, <=, > and >=");
    if ("<>".includes(sign[0])) return withItems(beyond(sign, whole));
    // The whole, too, since 1,200 may be one number and a,b one text.
    const tests = [...new Set([...items, whole])].map(equalTo);
    const isListed = withItems((cell) => tests.some((test) => test(cell)));
    return sign === "!=" ? (cell) => !isListed(cell) : isListed;
  }

  // A column's name, or the end of one: `hidden` for `model.hidden`. A dot does for a slash.
  function placesOf(key, names) {
    if (names.includes(key)) return [names.indexOf(key)];
    const [wanted, ...dotted] = [key, ...names].map((name) => `.${name.replaceAll("/", ".")}`);
    if (dotted.includes(wanted)) return [dotted.indexOf(wanted)];
    return dotted.flatMap((name, place) => (name.endsWith(wanted) ? [place] : []));
  }

  function placeOf(key, names) {
    const places = placesOf(key, names);
    if (!places.length) throw new Unclear(`there is no column ${key}`);
    if (places.length > 1) throw new Unclear(`${key} may be ${places.map((place) => names[place]).join(" or ")}`);
    return places[0];
  }

  // The key of the condition that the text begins with. A column's own name may hold spaces.
  function keyAt(text, names) {
    return [...names, text.match(KEY)?.[0]].find((key) => key && text.startsWith(key) && SIGN.test(text.slice(key.length)));
  }

  function termsOf(text, names) {
    let rest = text.trim();
    function take(pattern) {
      const found = rest.match(pattern);
      rest = rest.slice(found?.[0].length ?? 0);
      return found;
    }
    function takeItems() {
      const items = [];
      for (let item; (item = take(ITEM)); ) {
        items.push(item[0]);
        if (!take(COMMA)) break;
        const next = keyAt(rest, names);
        if (next && placesOf(next, names).length) break;
      }
      return items;
    }
    const terms = [];
    while (rest) {
      const [start, key] = [rest, keyAt(rest, names)];
      rest = rest.slice(key?.length ?? 0);
      const term = key ? { key, sign: take(SIGN)[1], items: takeItems() } : { word: take(WORD)[0] };
      terms.push({ ...term, text: start.slice(0, start.length - rest.length).trim() });
      rest = rest.trim();
    }
    return terms;
  }

  const holding = (word) => (row) => row.some((cell) => textOf(cell).includes(word));

  function rowTest({ word, key, sign, items }, isBetween, names) {
    if (key) {
      const [place, test] = [placeOf(key, names), cellTest(sign, items)];
      return (row) => test(row[place] ?? null);
    }
    if (isBetween && ["and", "&&"].includes(word)) return () => true;
    if (isBetween && ["or", "||", "not", "in"].includes(word))
      throw new Unclear("every term must hold. For a choice write KEY=A,B, and for its opposite KEY!=A,B");
    if (SIGN.test(word)) throw new Unclear("a column's name must come before the sign");
    return holding(unquoted(word));
  }

  return (text, columns) => {
    const names = columns.map((name) => name.toLowerCase());
    const terms = termsOf(text.toLowerCase(), names);
    let error = null;
    const tests = terms.map((term, n) => {
      try {
        return rowTest(term, n > 0 && n < terms.length - 1, names);
      } catch (reason) {
        if (!(reason instanceof Unclear)) throw reason;
        error ??= `Cannot understand "${term.text}": ${reason.message}.`;
        return holding(term.text);
      }
    });
    return { matches: (row) => tests.every((test) => test(row)), error };
  };
})();
