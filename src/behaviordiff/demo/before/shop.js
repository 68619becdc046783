let items = 0;
for (const button of document.querySelectorAll("button")) {
  button.onclick = () => {
    items += 1;
    document.querySelector("#basket").textContent = `Basket: ${items}`;
  };
}

fetch("/api/delivery.json")
  .then((answer) => (answer.ok ? answer.json() : {}))
  .then(({ delivery }) => {
    document.querySelector("#delivery").textContent = `Delivery in ${delivery.days} days`;
  });
