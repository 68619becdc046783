const OFFERS = [
  "Sencha from Shizuoka",
  "Assam from Dibrugarh",
  "Oolong from Nantou",
  "Keemun from Anhui",
  "Ceylon from Uva",
];

// Scores every offer on the main thread, for 600 ms, to choose one.
function bestOffer() {
  const scores = OFFERS.map(() => 0);
  const end = performance.now() + 600;
  while (performance.now() < end) {
    OFFERS.forEach((offer, place) => {
      scores[place] += offer.length;
    });
  }
  return OFFERS[scores.indexOf(Math.max(...scores))];
}

setTimeout(() => {
  document.querySelector("#offer").textContent = `This week: 10% off ${bestOffer()}`;
}, 50);
