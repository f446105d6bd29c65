export const description = 'log in, enter the room and stay';
